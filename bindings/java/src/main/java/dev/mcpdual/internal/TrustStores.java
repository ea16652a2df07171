package dev.mcpdual.internal;

import dev.mcpdual.McpException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.Collections;

/** Gives the core a {@link KeyStore}'s certificates as text. */
public final class TrustStores {
  private TrustStores() {}

  /**
   * Takes what the JDK trusts in a store: each certificate entry, and each key's own certificate.
   */
  public static String toPem(KeyStore store) {
    StringBuilder pem = new StringBuilder();
    try {
      for (String alias : Collections.list(store.aliases())) {
        if (store.getCertificate(alias) instanceof X509Certificate certificate) {
          pem.append("-----BEGIN CERTIFICATE-----\n")
              .append(Base64.getMimeEncoder().encodeToString(certificate.getEncoded()))
              .append("\n-----END CERTIFICATE-----\n");
        }
      }
    } catch (GeneralSecurityException cause) {
      throw new McpException(
          McpException.Kind.CONFIG, "cannot read the trust store. Call its load() first", cause);
    }
    if (pem.isEmpty()) {
      throw Errors.config(
          "the trust store holds no certificate. A PKCS12 file shows none unless it is loaded with"
              + " its password");
    }
    return pem.toString();
  }
}
