/**
 * The bridge to the core: loading it, running calls, and reading and writing JSON. The module does
 * not export this package, and any release may change it.
 */
package dev.mcpdual.internal;
