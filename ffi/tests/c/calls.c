/* The blocking calls, and reading what they return. */
#include "support.h"

static void reaches(mcpdual_client *client, const char *era, const char *version) {
    CHECK(!mcpdual_era(client) && !mcpdual_protocol_version(client));
    SUCCEEDS(mcpdual_connect(client, &error));
    CHECK_TEXT(mcpdual_era(client), era);
    CHECK_TEXT(mcpdual_protocol_version(client), version);
    CHECK_TEXT(get(OK(mcpdual_discover(client, NULL, &error)), "/supportedVersions/0"), version);
    const mcpdual_result *echo = OK(mcpdual_call_tool(client, "echo", "{\"text\": \"h\xc3\xa9\\n\"}", NULL, &error));
    SUCCEEDS(mcpdual_close(client, &error));
    mcpdual_client_free(client);
    CHECK_TEXT(mcpdual_result_text(echo), "h\xc3\xa9\n");
    CHECK_TEXT(get(echo, "/resultType"), "complete");
}

static void sessions_are_opt_in(void) {
    const char *url = serve(WORDS("session"));
    mcpdual_client *without = mcpdual_client_from_url(url, NULL, &error);
    FAILS(mcpdual_list_tools(without, NULL, &error), "legacy_session_required", "");
    CHECK(!mcpdual_legacy_session_id(without));
    mcpdual_client_free(without);

    char config[256];
    snprintf(config, sizeof config, JSON({"url" : "%s", "legacySessions" : true}), url);
    mcpdual_client *with = mcpdual_client_new(config, &error);
    const mcpdual_result *seen = OK(mcpdual_call_tool(with, "inspect", NULL, NULL, &error));
    const char *first = mcpdual_legacy_session_id(with);
    CHECK_TEXT(get(seen, "/structuredContent/headers/mcp-session-id"), first);
    OK(mcpdual_call_tool(with, "expire_sessions", NULL, NULL, &error));
    OK(mcpdual_list_prompts(with, NULL, &error));
    CHECK(strcmp(first, mcpdual_legacy_session_id(with)) != 0);
    mcpdual_client_free(with);
}

static void probes(void) {
    mcpdual_client *client = over_stdio(WORDS("legacy", "--legacy-versions", "2025-06-18"), NULL);
    const mcpdual_result *report = OK(mcpdual_probe(client, &error));
    CHECK_TEXT(get(report, "/era"), "legacy");
    CHECK_TEXT(get(report, "/supportedVersions"), "[\"2025-06-18\"]");
    mcpdual_client_free(client);
}

static void has_each_operation(mcpdual_client *client) {
    CHECK(strstr(get(OK(mcpdual_list_tools(client, NULL, &error)), "/tools"), "\"echo\""));
    CHECK(strstr(get(OK(mcpdual_list_resources(client, NULL, &error)), "/resources"), "fixture://text"));
    CHECK(strstr(get(OK(mcpdual_list_prompts(client, NULL, &error)), "/prompts"), "\"greet\""));
    const mcpdual_result *result = OK(mcpdual_list_resource_templates(client, NULL, &error));
    CHECK_TEXT(get(result, "/resourceTemplates/0/uriTemplate"), "fixture://notes/{id}");
    result = OK(mcpdual_read_resource(client, "fixture://text", NULL, &error));
    CHECK_TEXT(get(result, "/contents/0/text"), "Hello from the fixture.");
    result = OK(mcpdual_get_prompt(client, "greet", JSON({"name" : "Ada"}), NULL, &error));
    CHECK_TEXT(get(result, "/messages/0/content/text"), "Hello, Ada!");
    const char *params =
        JSON({"ref" : {"type" : "ref/prompt", "name" : "greet"}, "argument" : {"name" : "name", "value" : "G"}});
    CHECK_TEXT(get(OK(mcpdual_complete(client, params, NULL, &error)), "/completion/values/0"), "Grace");
    CHECK_TEXT(get(OK(mcpdual_request(client, "fixture/echo", JSON({"n" : 7}), NULL, &error)), "/params/n"), "7");
    FAILS(mcpdual_request(client, "ping", NULL, NULL, &error), "unsupported", "ping");
}

static void pages_and_caches(void) {
    mcpdual_client *client = over_stdio(WORDS("modern", "--page-size", "1", "--ttl-ms", "600000"), NULL);
    const mcpdual_result *first = OK(mcpdual_list_prompts(client, JSON({"singlePage" : true}), &error));
    CHECK(get(first, "/prompts/0") && !get(first, "/prompts/1"));
    char params[128];
    snprintf(params, sizeof params, JSON({"cursor" : "%s"}), get(first, "/nextCursor"));
    const mcpdual_result *second = OK(mcpdual_run(client, "listPrompts", params, NULL, NULL, &error));
    CHECK_TEXT(get(second, "/prompts/0"), get(OK(mcpdual_list_prompts(client, NULL, &error)), "/prompts/1"));

    const char *options[] = {NULL, NULL, JSON({"fresh" : true})}, *counts[] = {"1", "1", "2"};
    for (int i = 0; i < 3; i++) {
        const mcpdual_result *read = OK(mcpdual_read_resource(client, "fixture://counter", options[i], &error));
        CHECK_TEXT(get(read, "/contents/0/text"), counts[i]);
    }
    mcpdual_client_free(client);
}

#define TRACE "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

static void passes_options(void) {
    mcpdual_client *client = over_http("modern", JSON({"headers" : {"X-All" : "a"}}));
    const char *options = "{\"headers\": {\"X-One\": \"b\"}, \"meta\": {\"example.com/~\": 1},"
                          " \"traceContext\": {\"traceparent\": \"" TRACE "\"}}";
    const mcpdual_result *seen = OK(mcpdual_call_tool(client, "inspect", NULL, options, &error));
    CHECK_TEXT(get(seen, "/structuredContent/headers/x-all"), "a");
    CHECK_TEXT(get(seen, "/structuredContent/headers/x-one"), "b");
    CHECK_TEXT(get(seen, "/structuredContent/meta/example.com~1~0"), "1");
    CHECK_TEXT(get(seen, "/structuredContent/meta/traceparent"), TRACE);
    FAILS(mcpdual_call_tool(client, "hang", NULL, JSON({"timeout" : 50}), &error), "timeout", "");
    mcpdual_client_free(client);
}

static void validates_output(void) {
    mcpdual_client *client = over_http("modern", JSON({"validateOutput" : true}));
    OK(mcpdual_call_tool(client, "add", JSON({"a" : 1, "b" : 2}), NULL, &error));
    FAILS(mcpdual_call_tool(client, "wrong_output", NULL, NULL, &error), "protocol", "outputSchema");
    mcpdual_client_free(client);
}

static void reads_results(mcpdual_client *client) {
    const mcpdual_result *result = OK(mcpdual_call_tool(client, "fail", NULL, NULL, &error));
    CHECK(mcpdual_result_is_error(result));
    CHECK(mcpdual_result_json(result)[0] == '{');
    CHECK(strlen(mcpdual_result_json(result)) == mcpdual_result_length(result));

    const char *arguments = "{\"string\": \"a\\u0000b\", \"integer\": 9007199254740993, \"nullable\": null}";
    result = OK(mcpdual_call_tool(client, "typed", arguments, NULL, &error));
    CHECK(!mcpdual_result_is_error(result));
    size_t length;
    const char *text = mcpdual_result_get(result, "/structuredContent/string", &length);
    CHECK(length == 3 && memcmp(text, "a\0b", 4) == 0);
    CHECK_TEXT(get(result, "/structuredContent/integer"), "9007199254740993");
    CHECK_TEXT(get(result, ""), mcpdual_result_json(result));
    CHECK(get(result, "/structuredContent/string") == text);
    for (const char *const *absent = WORDS("/structuredContent/nullable", "/none", "content", "/content/9",
                                           "/content/x", "/resultType/0", "/", "/\xff");
         *absent; absent++) {
        length = 1;
        CHECK(!mcpdual_result_get(result, *absent, &length) && length == 0);
    }

    arguments = JSON({
        "json" :
            "{\"content\":[{\"type\":\"text\",\"text\":\"a\"},{\"text\":\"-\"},7,{\"type\":\"text\",\"text\":\"b\"}]}"
    });
    CHECK_TEXT(mcpdual_result_text(OK(mcpdual_call_tool(client, "raw", arguments, NULL, &error))), "a\nb");
    CHECK_TEXT(mcpdual_result_text(OK(mcpdual_call_tool(client, "media", NULL, NULL, &error))), "");

    const char *awkward = "\", \"text\": \"\\\n\x01";
    arguments = mcpdual_result_json(OK(mcpdual_object_of_strings(WORDS("text", awkward), &error)));
    CHECK_TEXT(mcpdual_result_text(OK(mcpdual_call_tool(client, "echo", arguments, NULL, &error))), awkward);

    char *large = large_arguments(200000);
    CHECK(strlen(mcpdual_result_text(OK(mcpdual_call_tool(client, "echo", large, NULL, &error)))) == 200000);
    free(large);
}

static void reads_errors(void) {
    mcpdual_client *client = over_stdio(WORDS("modern"), NULL);
    const mcpdual_error *failure = FAILS(mcpdual_call_tool(client, "a \"b\"", NULL, NULL, &error), "protocol", "");
    CHECK(mcpdual_error_code(failure) == -32602 && !mcpdual_error_outcome_unknown(failure));
    failure = FAILS(mcpdual_call_tool(client, "crash", JSON({"code" : 3}), NULL, &error), "connection", "status 3");
    CHECK(mcpdual_error_outcome_unknown(failure) && mcpdual_error_code(failure) == 0);
    CHECK(strstr(mcpdual_error_json(failure), "\"exitStatus\":3"));
    mcpdual_client_free(client);

    const char *script = JSON([ {"on" : "tools/call", "do" : [ {"http" : {"status" : 429}} ]} ]);
    client = mcpdual_client_from_url(serve(WORDS("modern", "--script", script)), NULL, &error);
    CHECK(mcpdual_error_status(FAILS(mcpdual_call_tool(client, "echo", NULL, NULL, &error), "http", "429")) == 429);
    mcpdual_client_free(client);
}

static void listens(mcpdual_client *client) {
    const mcpdual_result *subscription = OK(mcpdual_listen(client, JSON({"toolsListChanged" : true}), NULL, &error));
    CHECK_TEXT(get(subscription, "/notifications/toolsListChanged"), "true");
    FAILS(mcpdual_next_event(client, subscription, JSON({"timeout" : 1}), &error), "timeout", "");
    OK(mcpdual_call_tool(client, "notify", NULL, NULL, &error));
    const mcpdual_result *event = OK(mcpdual_next_event(client, subscription, NULL, &error));
    CHECK_TEXT(get(event, "/method"), "notifications/tools/list_changed");
    mcpdual_unlisten(client, subscription);
    CHECK_TEXT(get(OK(mcpdual_next_event(client, subscription, NULL, &error)), "/done"), "true");
    await_stats(client, JSON({"listeners" : 0}));
}

static void takes_a_round_by_hand(mcpdual_client *client) {
    const char *params = JSON({"name" : "ask", "requestState" : null});
    const mcpdual_result *round =
        OK(mcpdual_run(client, "callTool", params, JSON({"manualInput" : true}), NULL, &error));
    CHECK_TEXT(get(round, "/resultType"), "input_required");
    const char *responses = JSON({"answer" : {"action" : "accept", "content" : {"name" : "Ada"}}});
    params = mcpdual_result_json(OK(mcpdual_resume_params(params, mcpdual_result_json(round), responses, &error)));
    const mcpdual_result *result = OK(mcpdual_run(client, "callTool", params, NULL, NULL, &error));
    CHECK_TEXT(get(result, "/structuredContent/content/name"), "Ada");
    CHECK_TEXT(get(result, "/structuredContent/content/age"), "30");
}

int main(void) {
    reaches(over_http("modern", NULL), "modern", "2026-07-28");
    reaches(over_http("legacy", NULL), "legacy", "2025-11-25");
    reaches(over_stdio(WORDS("modern"), NULL), "modern", "2026-07-28");
    reaches(over_stdio(WORDS("legacy"), NULL), "legacy", "2025-11-25");
    sessions_are_opt_in();
    probes();
    on_each_transport(has_each_operation);
    pages_and_caches();
    on_each_transport(reads_results);
    reads_errors();
    on_each_transport(listens);
    on_each_transport(takes_a_round_by_hand);
    passes_options();
    validates_output();
    return finish();
}
