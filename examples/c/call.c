/* Calls one tool on a server of either era.
 *
 *     cc call.c -o call $(pkg-config --cflags --libs mcpdual)
 *     ./call echo '{"text": "hi"}' https://example.com/mcp
 *     ./call echo '{"text": "hi"}' npx -y some-server
 */
#include <mcpdual.h>
#include <stdio.h>
#include <string.h>

int main(int argc, const char *argv[]) {
    if (argc < 4) {
        fputs("usage: call TOOL ARGUMENTS (URL | COMMAND...)\n", stderr);
        return 2;
    }
    mcpdual_error *error;
    mcpdual_client *client = strstr(argv[3], "://") ? mcpdual_client_from_url(argv[3], NULL, &error)
                                                    : mcpdual_client_from_command(argv + 3, NULL, &error);
    mcpdual_result *result = client ? mcpdual_call_tool(client, argv[1], argv[2], NULL, &error) : NULL;
    if (result) {
        printf("%s server, protocol %s\n", mcpdual_era(client), mcpdual_protocol_version(client));
        puts(mcpdual_result_text(result));
    } else {
        fprintf(stderr, "%s: %s\n", mcpdual_error_kind(error), mcpdual_error_message(error));
    }
    bool failed = !result || mcpdual_result_is_error(result);
    mcpdual_result_free(result);
    mcpdual_error_free(error);
    mcpdual_client_free(client);
    return failed;
}
