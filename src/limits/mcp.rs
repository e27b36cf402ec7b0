//! The limits that only the MCP server has.
