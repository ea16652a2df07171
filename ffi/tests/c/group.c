/* Config files and groups. */
#include "support.h"

static void write_config(void) {
    FILE *file = fopen("mcp.json", "w");
    CHECK(file);
    fprintf(file,
            "{\"mcpServers\": { // as an editor saves it\r\n"
            "  \"modern\": {\"url\": \"%s\"},\n"
            "  \"legacy\": {\"command\": \"${MCPDUAL_FIXTURE}\", \"args\": [\"legacy\"]},\n"
            "  \"session\": {\"url\": \"%s\"},\n"
            "  \"hanging\": {\"url\": \"%s\"},\n"
            "  \"missing\": {\"command\": \"no-such-mcp-server\"},\n"
            "}}",
            serve(WORDS("modern")), serve(WORDS("session")),
            serve(WORDS("modern", "--script", JSON([ {"on" : "*", "do" : ["silence"]} ]))));
    fclose(file);
}

static void offers_the_servers_that_work(void) {
    mcpdual_client *group = mcpdual_group_from_file("mcp.json", JSON({"legacySessions" : true, "wait" : 1}), &error);
    SUCCEEDS(mcpdual_connect(group, &error));
    const mcpdual_result *status = OK(mcpdual_group_status(group, NULL, NULL, &error));
    while (strcmp(get(status, "/connecting"), "1") != 0)
        status = OK(mcpdual_group_status(group, status, NULL, &error));
    CHECK_TEXT(get(status, "/servers/0/era"), "modern");
    CHECK_TEXT(get(status, "/servers/1/era"), "legacy");
    CHECK_TEXT(get(status, "/servers/2/protocolVersion"), "2025-11-25");
    CHECK_TEXT(get(status, "/servers/3/state"), "connecting");
    CHECK_TEXT(get(status, "/servers/4/name"), "missing");
    CHECK(strstr(get(status, "/servers/4/error"), "no such program"));

    const char *tools = get(OK(mcpdual_list_tools(group, NULL, &error)), "/tools");
    for (const char *const *name = WORDS("modern__echo", "legacy__echo", "session__echo"); *name; name++) {
        CHECK(strstr(tools, *name));
        check_echo(group, *name);
    }
    CHECK(!strstr(tools, "hanging__") && !strstr(tools, "missing__"));
    const mcpdual_result *prompt = OK(mcpdual_get_prompt(group, "legacy__simple", NULL, NULL, &error));
    CHECK_TEXT(get(prompt, "/messages/0/content/text"), "Say something.");
    const char *params = "{\"uri\": \"fixture://notes/7\", \"server\": \"session\"}";
    CHECK_TEXT(get(OK(mcpdual_run(group, "readResource", params, NULL, NULL, &error)), "/contents/0/text"), "Note 7");

    mcpdual_client *member = mcpdual_group_client(group, "session", &error);
    CHECK(mcpdual_legacy_session_id(member) && !mcpdual_era(group));
    FAILS(mcpdual_group_client(group, "other", &error), "config", "other");
    FAILS(mcpdual_group_client(member, "session", &error), "config", "only a group");
    FAILS(mcpdual_group_status(group, prompt, NULL, &error), "config", "a group's status");
    SUCCEEDS(mcpdual_close(group, &error));
    mcpdual_client_free(group);
    FAILS(mcpdual_list_tools(member, NULL, &error), "closed", "");
    mcpdual_client_free(member);
}

static void takes_one_server_from_a_file(void) {
    mcpdual_client *client = mcpdual_client_new(JSON({"config" : "mcp.json", "server" : "legacy"}), &error);
    check_echo(client, "echo");
    mcpdual_client_free(client);
}

static void give_input(void *text, const mcpdual_result *question, mcpdual_answer *answer) {
    CHECK_TEXT(get(question, "/id"), "key");
    SUCCEEDS(mcpdual_answer_set_string(answer, "value", text, &error));
}

static void decline(void *unused, const mcpdual_result *question, mcpdual_answer *answer) {
    (void)unused;
    CHECK_TEXT(get(question, "/mode"), "form");
    SUCCEEDS(mcpdual_answer_set_string(answer, "action", "decline", &error));
}

static void asks_its_handlers(void) {
    const char *text = "[mcp_servers.one]\ncommand = '${MCPDUAL_FIXTURE}'\nargs = ['${input:kind}']\n"
                       "env = {KEY = '${input:key}'}\n";
    mcpdual_client *group =
        mcpdual_group_from_text(text, JSON({"onInput" : true, "inputs" : {"kind" : "modern"}}), &error);
    char key[] = "a \"quoted\" key";
    SUCCEEDS(mcpdual_set_handler(group, "input", give_input, key, &error));
    SUCCEEDS(mcpdual_set_handler(group, "elicitation", decline, NULL, &error));
    CHECK_TEXT(get(OK(mcpdual_call_tool(group, "one__inspect", NULL, NULL, &error)), "/structuredContent/env/KEY"),
               key);
    CHECK_TEXT(get(OK(mcpdual_call_tool(group, "one__ask", NULL, NULL, &error)), "/structuredContent/action"),
               "decline");

    mcpdual_client *member = mcpdual_group_client(group, "one", &error);
    CHECK_TEXT(get(OK(mcpdual_call_tool(member, "ask", NULL, NULL, &error)), "/structuredContent/action"), "decline");
    mcpdual_client_free(member);
    mcpdual_client_free(group);
}

static void names_what_is_wrong(void) {
    FAILS(mcpdual_group_from_file(NULL, NULL, &error), "config", "path must not be NULL");
    FAILS(mcpdual_group_from_file("absent.json", NULL, &error), "config", "absent.json");
    FAILS(mcpdual_group_from_file("mcp.json", JSON({"wiat" : 1}), &error), "config", "wiat");
    FAILS(mcpdual_group_from_text("{\n\"mcpServers\": ]", NULL, &error), "config", "line 2");
    FAILS(mcpdual_group_client(NULL, "one", &error), "config", "group must not be NULL");
}

int main(void) {
    write_config();
    offers_the_servers_that_work();
    takes_one_server_from_a_file();
    asks_its_handlers();
    names_what_is_wrong();
    return finish();
}
