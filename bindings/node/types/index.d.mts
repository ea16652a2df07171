export * from "./index.js";

import * as mcpdual from "./index.js";

export default mcpdual;
