package dev.mcpdual.internal;

import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.util.ClassUtil;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds the types that Jackson would write wrongly, because their getters do not give their JSON.
 */
final class BeanCheck {
  /** Libraries whose classes model JSON, and have getters that only describe a value. */
  private static final List<String> OTHER_MODELS =
      List.of(
          "tools.jackson.",
          "com.google.gson.",
          "com.google.protobuf.",
          "jakarta.json.",
          "javax.json.",
          "org.json.",
          "kotlinx.serialization.json.",
          "io.vertx.core.json.");

  private BeanCheck() {}

  /** Why the type's getters are not its JSON, or null if they are. */
  static String objectionTo(BeanDescription bean) {
    List<Class<?>> types = new ArrayList<>(List.of(bean.getBeanClass()));
    types.addAll(ClassUtil.findRawSuperTypes(bean.getBeanClass(), null, false));
    if (types.stream().anyMatch(BeanCheck::isOfAnotherModel)) {
      return "belongs to another library's model of JSON";
    }
    if (Stream.concat(types.stream(), members(bean)).anyMatch(BeanCheck::asksForJackson3)) {
      return "has annotations that only Jackson 3 follows";
    }
    boolean showsState =
        bean.findAnyGetter() != null || bean.findProperties().stream().anyMatch(BeanCheck::isState);
    if (isContainer(bean) && !showsState) {
      return "is a container whose getters do not give its contents";
    }
    return null;
  }

  private static boolean isOfAnotherModel(Class<?> type) {
    return OTHER_MODELS.stream().anyMatch(type.getName()::startsWith);
  }

  private static Stream<AnnotatedElement> members(BeanDescription bean) {
    return bean.findProperties().stream()
        .flatMap(property -> Stream.<AnnotatedMember>of(property.getField(), property.getGetter()))
        .filter(member -> member != null)
        .map(AnnotatedMember::getAnnotated);
  }

  private static boolean asksForJackson3(AnnotatedElement element) {
    return Stream.of(element.getAnnotations())
        .map(annotation -> annotation.annotationType().getName())
        .anyMatch(name -> name.matches("tools\\.jackson\\..*\\.Json(Serialize|Naming|Append)"));
  }

  /** Whether a property holds data, unlike a computed one such as {@code isEmpty()}. */
  private static boolean isState(BeanPropertyDefinition property) {
    return property.couldSerialize()
        && (property.couldDeserialize() || property.isExplicitlyIncluded());
  }

  private static boolean isContainer(BeanDescription bean) {
    return Iterable.class.isAssignableFrom(bean.getBeanClass())
        || bean.findMethod("size", null) != null
        || bean.findMethod("length", null) != null;
  }
}
