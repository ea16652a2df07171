/** An MCP client that reaches any server without being told its protocol era. */
module dev.mcpdual {
  requires com.fasterxml.jackson.core;
  requires com.fasterxml.jackson.databind;

  exports dev.mcpdual;
}
