/** An MCP client that reaches any server without being told its protocol era. */
module dev.mcpdual {
  requires com.fasterxml.jackson.annotation;
  requires com.fasterxml.jackson.core;
  requires com.fasterxml.jackson.databind;
  requires com.fasterxml.jackson.datatype.jsr310;

  exports dev.mcpdual;
}
