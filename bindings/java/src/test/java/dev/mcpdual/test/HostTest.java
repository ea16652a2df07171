package dev.mcpdual.test;

import static dev.mcpdual.test.Support.output;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A host's habits each end in a clear error or a clean exit. */
class HostTest {
  /** Root has no limit on threads, so the host runs as nobody, who may still read its files. */
  private static final List<String> AS_NOBODY =
      List.of(
          "setpriv", "--reuid=65534", "--inh-caps=+dac_override", "--ambient-caps=+dac_override");

  private static ProcessBuilder host(String habit, Fixture server, List<String> wrapper) {
    List<String> arguments =
        new ArrayList<>(List.of("-Xlog:disable", StrainedHost.class.getName(), habit));
    arguments.addAll(server.target());
    ProcessBuilder host = Support.java(List.of(System.getProperty("java.class.path")), arguments);
    host.command().addAll(0, wrapper);
    return host;
  }

  @ParameterizedTest
  @ValueSource(strings = {"return", "exit"})
  void exitWithACallInFlightEndsTheServer(String habit) throws Exception {
    try (var server = Fixture.stdio("modern")) {
      assertEquals("", output(host(habit, server, List.of())));
      assertEquals(1, server.events("run").size());
      assertFalse(server.isRunning());
    }
  }

  @Test
  void ctrlCEndsABlockedHostAndItsServer() throws Exception {
    try (var server = Fixture.stdio("modern")) {
      Process host = host("block", server, List.of("env", "--default-signal=INT")).start();
      try {
        assertEquals("running", host.inputReader().readLine());
        output(new ProcessBuilder("sh", "-c", "kill -INT " + host.pid()));
        assertEquals(130, host.waitFor());
        assertFalse(server.isRunning());
      } finally {
        host.destroy();
      }
    }
  }

  @Test
  void aHostMayIgnoreSigchld() throws Exception {
    try (var server = Fixture.stdio("modern")) {
      String output = output(host("crash", server, List.of("env", "--ignore-signal=CHLD")));
      assertLinesMatch(List.of("connection: .*", "hi"), output.lines().toList());
      assertFalse(server.isRunning());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aLackOfDescriptorsFailsCallsUntilItEnds(String transport) throws Exception {
    try (var server = Fixture.on(transport, "modern")) {
      String output = output(host("descriptors", server, List.of("prlimit", "--nofile=128")));
      String error = "(internal|connection): .*open files.*";
      assertLinesMatch(List.of("hi", error, error, "hi"), output.lines().toList());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "stdio"})
  void aLackOfThreadsFailsCallsUntilItEnds(String transport) throws Exception {
    List<String> wrapper = System.getProperty("user.name").equals("root") ? AS_NOBODY : List.of();
    List<String> trial = new ArrayList<>(wrapper);
    trial.add("true");
    assumeTrue(
        new ProcessBuilder(trial).start().waitFor() == 0, "root may not change its user here");
    try (var server = Fixture.on(transport, "modern")) {
      // A program is looked up with the real user's rights alone, which may not reach the fixture.
      server.command.add(0, "env");
      String output = output(host("threads", server, wrapper));
      String error = "internal: .*thread.*";
      assertLinesMatch(List.of(error, "hi", error, "hi"), output.lines().toList());
      assertEquals(2, server.events("run").size());
    }
  }
}
