#include <mcpdual.h>
#include <stdio.h>

int main(void) {
    mcpdual_error *error;
    mcpdual_client *client = mcpdual_client_from_url("https://example.com/mcp", NULL, &error);
    mcpdual_result *result = client ? mcpdual_call_tool(client, "echo", "{\"text\": \"hi\"}", NULL, &error) : NULL;
    puts(result ? mcpdual_result_text(result) : mcpdual_error_message(error));
    mcpdual_result_free(result);
    mcpdual_client_free(client);
    return error != NULL;
}
