// Checked by tsc and never run: `require` has the types too.

import mcpdual = require("mcpdual");

mcpdual.Client.connect({ url: "https://example.com/mcp" }) satisfies Promise<mcpdual.Client>;
