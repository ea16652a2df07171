JAVA_DEV := $(BUILD)/java/dev
JAVA_RELEASE := $(BUILD)/java/release
JDK22 := $(BUILD)/jdk22
JAVA_FILES := $(shell find bindings/java/src examples/java -name '*.java')
JAVA_PACKAGE = mvn --batch-mode --quiet --file bindings/java/pom.xml -Dcargo.target=$(TARGET) package
export JAVA_FORMATTER := $(BUILD)/java/tools/formatter.jar
JAVA_FORMAT = java -jar $(JAVA_FORMATTER)
# The jar as a user has it, and then what only tests and examples need.
JAVA_PATH = $(JAVA_DEV)/*:$(JAVA_DEV)/runtime/*:$(JAVA_DEV)/test-jars/*

.PHONY: build-java test-java soak soak-java lint-java format-java dist-java java-library
build: build-java
test: test-java
soak: soak-java
lint: lint-java
dist: dist-java
generate lint-generated: $(JAVA_FORMATTER)

# Maven is slow to start, so it runs only if the library or a source has changed.
java-library:
	cargo build --locked --quiet -p mcpdual-jni
$(TARGET)/debug/libmcpdual_jni.so: java-library ;

build-java: $(JAVA_DEV)/.ready
$(JAVA_DEV)/.ready: $(TARGET)/debug/libmcpdual_jni.so bindings/java/pom.xml $(shell find bindings/java/src)
	rm -rf $(@D)
	$(JAVA_PACKAGE) -Pdev -Doutput=$(@D)
	touch $@

# Fetched without compiling the binding, whose generated sources need it first.
$(JAVA_FORMATTER): bindings/java/pom.xml
	mvn --batch-mode --quiet --file $< -Pdev -Doutput=$(BUILD)/java dependency:copy@formatter
	touch $@

$(JDK22)/.ready: bindings/java/jdk22.sh
	sh $< $(@D)
	touch $@

# $(call junit,JAVA,TAGS). The JVM prints JNI warnings but does not fail for them, so the output is searched.
define junit
MCPDUAL_FIXTURE=$(FIXTURE) MCPDUAL_C_LIBRARY=$(C_LIBRARY) $(1) -Xcheck:jni -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
	-cp '$(JAVA_DEV)/test-classes:$(JAVA_PATH)' org.junit.platform.console.ConsoleLauncher execute \
	--select-package dev.mcpdual.test --include-tag '$(2)' --fail-if-no-tests --disable-banner --details=summary \
	--config 'junit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$$OrderAnnotation' \
	--config junit.jupiter.execution.timeout.default=$(JUNIT_TIMEOUT) >$(JAVA_DEV)/junit.log 2>&1; \
	status=$$?; cat $(JAVA_DEV)/junit.log; exit $$status
! grep -E 'WARNING( in native method|: JNI)|Warning: .*(JNI|handler modified)' $(JAVA_DEV)/junit.log
endef
JUNIT_TIMEOUT := 3m
# For limits and leaks: 1 GiB for the whole process, and a heap whose growth does not look like a leak.
CAPPED_JAVA := prlimit --data=1073741824 java -Xms256m -Xmx256m -XX:+AlwaysPreTouch

test-java: $(JAVA_DEV)/.ready $(JDK22)/.ready fixture c-library
	$(call junit,java,none())
	$(call junit,$(CAPPED_JAVA),capped)
	$(call junit,$(JDK22)/bin/java --enable-native-access=ALL-UNNAMED,jdk22)

soak-java: JUNIT_TIMEOUT := 20m
soak-java: $(JAVA_DEV)/.ready fixture
	cargo build --locked --quiet --release -p mcpdual-jni
	$(call junit,$(CAPPED_JAVA) -Dsoak=true -Dmcpdual.library=$(TARGET)/release/libmcpdual_jni.so,capped)

# Maven has already compiled the binding and its tests with -Xlint:all -Werror.
lint-java: $(JAVA_FORMATTER) $(JAVA_DEV)/.ready $(JDK22)/.ready
	@$(JAVA_FORMAT) --dry-run --set-exit-if-changed $(JAVA_FILES) || { echo 'Run make format-java'; exit 1; }
	javadoc -quiet -Xdoclint:all -Werror --module-path $(JAVA_DEV)/runtime -sourcepath bindings/java/src/main/java \
		-encoding UTF-8 -d $(BUILD)/java/javadoc dev.mcpdual
	$(JDK22)/bin/javac -Xlint:all -Werror -cp '$(JAVA_PATH)' -d $(BUILD)/java/examples examples/java/*.java

format-java: $(JAVA_FORMATTER)
	@$(JAVA_FORMAT) --replace $(JAVA_FILES)

dist-java:
	rm -rf $(JAVA_RELEASE) dist/java
	$(JAVA_PACKAGE) -Dmaven.test.skip -Doutput=$(JAVA_RELEASE)
	mkdir -p dist/java
	cp $(JAVA_RELEASE)/*.jar $(JAVA_RELEASE)/runtime/*.jar dist/java
