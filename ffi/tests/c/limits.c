/* Servers that send too much, too slowly or for ever, under a cap on this program's memory. */
#include "support.h"

#include <sys/resource.h>

#define SOON JSON({"timeout" : 300, "maxTimeout" : 300})
#define ECHO JSON({"name" : "echo", "arguments" : {"text" : "hi"}})

enum transport { STDIO, HTTP, EVENTS };

static mcpdual_client *hostile(enum transport transport, const char *name, const char *options) {
    const char *const *arguments = WORDS("modern", "--hostile", name, transport == EVENTS ? "--sse" : NULL);
    return transport == STDIO ? over_stdio(arguments, options)
                              : mcpdual_client_from_url(serve(arguments), options, &error);
}

static void close_and_free(mcpdual_client *client) {
    SUCCEEDS(mcpdual_close(client, &error));
    mcpdual_client_free(client);
}

static bool go_on(void *unused, const mcpdual_result *progress) {
    (void)unused;
    return progress != NULL;
}

static void ends_in(const char *kind, enum transport transport, const char *name, const char *options) {
    mcpdual_client *client = hostile(transport, name, options);
    mcpdual_control *control = mcpdual_control_new(go_on, NULL);
    SUCCEEDS(mcpdual_connect(client, &error));
    FAILS(mcpdual_run(client, "callTool", ECHO, NULL, control, &error), kind, "");
    mcpdual_control_free(control);
    close_and_free(client);
}

static void stops_an_endless_list(enum transport transport) {
    mcpdual_client *client = hostile(transport, "list", JSON({"maxPages" : 50}));
    FAILS(mcpdual_list_prompts(client, NULL, &error), "limit", "");
    close_and_free(client);
}

static void refuses_a_deep_answer(enum transport transport) {
    mcpdual_client *client = hostile(transport, "nesting", NULL);
    const mcpdual_error *failure = FAILS(mcpdual_run(client, "callTool", ECHO, NULL, NULL, &error), "limit", "256");
    CHECK(mcpdual_error_outcome_unknown(failure));
    close_and_free(client);
}

/* Arguments that make the parameters nest `levels` deep, until the next call. */
static const char *nested_arguments(size_t levels) {
    static char arguments[1024];
    size_t arrays = levels - 2, start = strlen(strcpy(arguments, "{\"array\":"));
    memset(arguments + start, '[', arrays);
    memset(arguments + start + arrays, ']', arrays);
    strcpy(arguments + start + 2 * arrays, "}");
    return arguments;
}

static void refuses_deep_arguments(void) {
    mcpdual_client *client = over_stdio(WORDS("modern"), NULL);
    FAILS(mcpdual_call_tool(client, "typed", nested_arguments(257), NULL, &error), "limit", "256 levels");
    const mcpdual_result *result = OK(mcpdual_call_tool(client, "typed", nested_arguments(256), NULL, &error));
    CHECK_TEXT(get(result, "/structuredContent"), nested_arguments(256));
    close_and_free(client);
}

static void gives_up_on_a_deaf_server(enum transport transport) {
    mcpdual_client *client = hostile(transport, "deaf", JSON({"protocolVersion" : "2026-07-28", "timeout" : 300}));
    char *arguments = large_arguments(16 * 1024 * 1024);
    FAILS(mcpdual_call_tool(client, "echo", arguments, NULL, &error), "timeout", "");
    free(arguments);
    close_and_free(client);
}

static void drop_record(void *unused, int32_t level, const char *message) {
    (void)unused;
    CHECK(level > 0 && message);
}

static void logs_a_flood_of_stderr(void) {
    mcpdual_set_log(MCPDUAL_LOG_INFO, drop_record, NULL);
    mcpdual_client *client = hostile(STDIO, "stderr", NULL);
    check_echo(client, "echo");
    close_and_free(client);
    mcpdual_set_log(0, NULL, NULL);
}

/* With "full", the limit on a message is the default one. */
int main(int argc, char **argv) {
    CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 30, 1 << 30}) == 0);
    const char *size = argc > 1 && strcmp(argv[1], "full") == 0 ? NULL : JSON({"maxMessageBytes" : 1000000});
    for (enum transport transport = STDIO; transport <= EVENTS; transport++) {
        ends_in("limit", transport, "endless", size);
        ends_in("timeout", transport, "drip", SOON);
        refuses_a_deep_answer(transport);
    }
    refuses_deep_arguments();
    ends_in("limit", HTTP, "bomb", size);
    for (enum transport transport = STDIO; transport <= HTTP; transport++) {
        ends_in("timeout", transport, "notifications", SOON);
        ends_in("timeout", transport, "progress", SOON);
        stops_an_endless_list(transport);
        gives_up_on_a_deaf_server(transport);
    }
    logs_a_flood_of_stderr();
    return finish();
}
