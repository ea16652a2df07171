/* What Windows 10 has and Wine 8.0 lacks. It is built as bcryptprimitives.dll, which every Rust program loads. */
#define _WIN32_WINNT 0x0A00
#include <stddef.h>
#include <string.h>
#include <ws2tcpip.h>

#include <ntsecapi.h>
#include <wincrypt.h>

/* Rust's standard library takes its random bytes from here, so no Rust program starts without it. */
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return count <= MAXDWORD && RtlGenRandom(bytes, (ULONG)count);
}

/* Windows 8 added dwExclusiveFlags to the end of this structure, and Wine refuses the new size. The TLS verifier passes
 * it for ca_file, with the flags at zero. So the old size means the same, and Wine still checks each certificate. */
static BOOL WINAPI create_chain_engine(CERT_CHAIN_ENGINE_CONFIG *config, HCERTCHAINENGINE *engine) {
    CERT_CHAIN_ENGINE_CONFIG shorter = *config;
    if (config->cbSize == sizeof shorter && config->dwExclusiveFlags == 0) {
        shorter.cbSize = offsetof(CERT_CHAIN_ENGINE_CONFIG, dwExclusiveFlags);
    }
    return CertCreateCertificateChainEngine(&shorter, engine);
}

static BOOL names_address(const CERT_INFO *certificate, const WCHAR *host) {
    BYTE address[16];
    DWORD length = InetPtonW(AF_INET, host, address) == 1 ? 4 : InetPtonW(AF_INET6, host, address) == 1 ? 16 : 0;
    CERT_EXTENSION *encoded =
        CertFindExtension(szOID_SUBJECT_ALT_NAME2, certificate->cExtension, certificate->rgExtension);
    CERT_ALT_NAME_INFO *names;
    DWORD size;
    if (!length || !encoded ||
        !CryptDecodeObjectEx(X509_ASN_ENCODING, X509_ALTERNATE_NAME, encoded->Value.pbData, encoded->Value.cbData,
                             CRYPT_DECODE_ALLOC_FLAG, NULL, &names, &size)) {
        return FALSE;
    }
    BOOL found = FALSE;
    for (CERT_ALT_NAME_ENTRY *name = names->rgAltEntry; name < names->rgAltEntry + names->cAltEntry; name++) {
        found |= name->dwAltNameChoice == CERT_ALT_NAME_IP_ADDRESS && name->IPAddress.cbData == length &&
                 memcmp(name->IPAddress.pbData, address, length) == 0;
    }
    LocalFree(names);
    return found;
}

/* Wine's policy for TLS accepts a chain that reaches no root, ignores the flag that accepts an unknown state of
 * revocation, and compares the host only with DNS names. It checks the name last, so a chain that fails on the name has
 * passed all else. */
static BOOL WINAPI verify_chain_policy(const char *policy, const CERT_CHAIN_CONTEXT *chain,
                                       CERT_CHAIN_POLICY_PARA *options, CERT_CHAIN_POLICY_STATUS *status) {
    CERT_CHAIN_CONTEXT copy = *chain;
    if (copy.TrustStatus.dwErrorStatus & CERT_TRUST_IS_PARTIAL_CHAIN) {
        copy.TrustStatus.dwErrorStatus |= CERT_TRUST_IS_UNTRUSTED_ROOT;
    }
    if (options->dwFlags & CERT_CHAIN_POLICY_IGNORE_END_REV_UNKNOWN_FLAG) {
        copy.TrustStatus.dwErrorStatus &= ~CERT_TRUST_IS_OFFLINE_REVOCATION;
    }
    if (!CertVerifyCertificateChainPolicy(policy, &copy, options, status)) {
        return FALSE;
    }
    if (policy == CERT_CHAIN_POLICY_SSL && status->dwError == (DWORD)CERT_E_CN_NO_MATCH) {
        const HTTPSPolicyCallbackData *server = options->pvExtraPolicyPara;
        if (names_address(chain->rgpChain[0]->rgpElement[0]->pCertContext->pCertInfo, server->pwszServerName)) {
            status->dwError = NO_ERROR;
        }
    }
    return TRUE;
}

/* Makes the program call `replacement` wherever it imports `original`. */
static BOOL replace_import(void *original, void *replacement) {
    BYTE *program = (BYTE *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(program + imports); library->Name; library++) {
        for (void **function = (void **)(program + library->FirstThunk); *function; function++) {
            if (*function == original) {
                DWORD protection;
                if (!VirtualProtect(function, sizeof *function, PAGE_READWRITE, &protection)) {
                    return FALSE;
                }
                *function = replacement;
                VirtualProtect(function, sizeof *function, protection, &protection);
            }
        }
    }
    return TRUE;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    (void)self;
    (void)reserved;
    return reason != DLL_PROCESS_ATTACH || (replace_import(CertCreateCertificateChainEngine, create_chain_engine) &&
                                            replace_import(CertVerifyCertificateChainPolicy, verify_chain_policy));
}
