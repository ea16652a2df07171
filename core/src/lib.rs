//! An MCP client that reaches any server without being told its protocol era.
