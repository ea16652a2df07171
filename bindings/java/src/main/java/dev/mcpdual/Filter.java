package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The notifications to listen for. It is immutable: start from {@code new Filter()}, and add to it.
 */
public final class Filter extends McpValue {
  Filter(Fields fields) {
    super(fields);
  }

  /** {@return whether it includes changes to the list of tools} */
  public boolean toolsListChanged() {
    return fields.flag("toolsListChanged");
  }

  /** {@return whether it includes changes to the list of prompts} */
  public boolean promptsListChanged() {
    return fields.flag("promptsListChanged");
  }

  /** {@return whether it includes changes to the list of resources} */
  public boolean resourcesListChanged() {
    return fields.flag("resourcesListChanged");
  }

  /** {@return the URIs of the resources whose changes it includes} */
  public List<String> resourceSubscriptions() {
    return fields.strings("resourceSubscriptions");
  }

  /** A filter that includes nothing yet. */
  public Filter() {
    this(new Fields(Map.of()));
  }

  /** {@return a copy that includes changes to the list of tools} */
  public Filter withTools() {
    return with("toolsListChanged", true);
  }

  /** {@return a copy that includes changes to the list of prompts} */
  public Filter withPrompts() {
    return with("promptsListChanged", true);
  }

  /** {@return a copy that includes changes to the list of resources} */
  public Filter withResources() {
    return with("resourcesListChanged", true);
  }

  /**
   * Adds changes to one resource.
   *
   * @param uri the resource's URI
   * @return a copy that includes them
   */
  public Filter withResource(String uri) {
    List<String> uris = new ArrayList<>(resourceSubscriptions());
    uris.add(uri);
    return with("resourceSubscriptions", List.copyOf(uris));
  }

  private Filter with(String name, Object value) {
    return new Filter(new Fields(Map.copyOf(Values.with(toMap(), name, value))));
  }
}
