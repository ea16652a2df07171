/* Tokens, logins and stores, against the fixture's authorization server. */
#include "support.h"

#include <arpa/inet.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOPBACK "http://127.0.0.1:"

/* Sends a GET for a URL on 127.0.0.1, and returns the socket that will have the answer. */
static int request(const char *url) {
    CHECK(strncmp(url, LOOPBACK, strlen(LOOPBACK)) == 0);
    char *path;
    long port = strtol(url + strlen(LOOPBACK), &path, 10);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK(dprintf(connection, "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%ld\r\nConnection: close\r\n\r\n", path, port) > 0);
    return connection;
}

/* Reads the answer as far as the word that follows `marker`. It lasts until the next one. */
static const char *word_after(const char *marker, int connection) {
    static char word[2048];
    FILE *answer = fdopen(connection, "r");
    CHECK(answer);
    while (fscanf(answer, "%2047s", word) == 1 && strcasecmp(word, marker) != 0) {
    }
    CHECK(fscanf(answer, "%2047s", word) == 1);
    fclose(answer);
    return word;
}

/* Plays the browser, and returns where it is sent back to. */
static const char *consent(const char *page) {
    return word_after("location:", request(page));
}

static void expire_tokens(const char *url) {
    char control[128];
    snprintf(control, sizeof control, LOOPBACK "%d/oauth/test/expire", atoi(url + strlen(LOOPBACK)));
    CHECK_TEXT(word_after("HTTP/1.1", request(control)), "200");
}

static mcpdual_client *authorized(const char *url, const char *auth) {
    char options[256];
    snprintf(options, sizeof options, "{\"auth\": %s}", auth);
    mcpdual_client *client = mcpdual_client_from_url(url, options, &error);
    SUCCEEDS(client);
    return client;
}

static void sends_a_fixed_token(const char *url) {
    mcpdual_client *client = authorized(url, JSON({"token" : "fixture-token"}));
    check_echo(client, "echo");
    mcpdual_client_free(client);

    client = authorized(url, JSON({"token" : "a-wrong-secret"}));
    const mcpdual_error *failure = FAILS(mcpdual_list_prompts(client, NULL, &error), "auth", "");
    CHECK(mcpdual_error_status(failure) == 401 && !strstr(mcpdual_error_json(failure), "a-wrong-secret"));
    mcpdual_client_free(client);
}

static void supply_token(void *count, const mcpdual_result *question, mcpdual_answer *answer) {
    ++*(int *)count;
    bool rejected = strcmp(get(question, "/rejected"), "true") == 0;
    SUCCEEDS(mcpdual_answer_set_string(answer, "token", rejected ? "fixture-token" : "stale", &error));
}

static void refuse(void *reason, const mcpdual_result *question, mcpdual_answer *answer) {
    CHECK(get(question, "/resource"));
    SUCCEEDS(mcpdual_answer_set_string(answer, "error", reason, &error));
}

static void asks_for_tokens(const char *url) {
    mcpdual_client *client = authorized(url, JSON({"tokenCallback" : true}));
    FAILS(mcpdual_list_prompts(client, NULL, &error), "config", "no handler for token");
    char reason[] = "the \"vault\" is shut";
    SUCCEEDS(mcpdual_set_handler(client, "token", refuse, reason, &error));
    FAILS(mcpdual_list_prompts(client, NULL, &error), "auth", reason);

    int count = 0;
    SUCCEEDS(mcpdual_set_handler(client, "token", supply_token, &count, &error));
    check_echo(client, "echo");
    check_echo(client, "echo");
    CHECK(count == 2);
    mcpdual_client_free(client);
}

static void asks_for_tokens_on_a_queue(const char *url) {
    mcpdual_client *client = authorized(url, JSON({"tokenCallback" : true}));
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    uint64_t call = mcpdual_queue_start(queue, client, "listPrompts", NULL, NULL, &error);
    mcpdual_event *question = mcpdual_queue_next(queue, -1);
    CHECK_TEXT(mcpdual_event_topic(question), "token");
    const mcpdual_result *answer = OK(mcpdual_object_of_strings(WORDS("token", "fixture-token"), &error));
    SUCCEEDS(mcpdual_queue_answer(queue, call, mcpdual_result_json(answer), &error));
    mcpdual_event *last = mcpdual_queue_next(queue, -1);
    CHECK(mcpdual_event_type(last) == MCPDUAL_EVENT_RESULT);
    mcpdual_event_free(question);
    mcpdual_event_free(last);
    mcpdual_queue_free(queue);
    mcpdual_client_free(client);
}

struct browser {
    int pages, connection;
};

static void browse(void *data, const mcpdual_result *question, mcpdual_answer *answer) {
    struct browser *browser = data;
    browser->pages++;
    CHECK_TEXT(get(question, "/listening"), "true");
    browser->connection = request(consent(get(question, "/url")));
    SUCCEEDS(mcpdual_answer_set_string(answer, "redirect", NULL, &error));
}

static void logs_in_on_a_desktop(const char *url) {
    struct browser browser = {0, -1};
    mcpdual_client *client = authorized(url, JSON({"onAuthorize" : true, "file" : "logins.json"}));
    SUCCEEDS(mcpdual_set_handler(client, "authorize", browse, &browser, &error));
    check_echo(client, "echo");
    CHECK_TEXT(word_after("HTTP/1.1", browser.connection), "200");
    expire_tokens(url);
    check_echo(client, "echo");
    CHECK(browser.pages == 1);
    mcpdual_client_free(client);

    struct stat file;
    CHECK(stat("logins.json", &file) == 0 && (file.st_mode & 0777) == 0600);
    client = authorized(url, JSON({"file" : "logins.json"}));
    check_echo(client, "echo");
    CHECK_TEXT(get(OK(mcpdual_logout(client, NULL, &error)), "/wasLoggedIn"), "true");
    FAILS(mcpdual_list_prompts(client, NULL, &error), "auth", "");
    mcpdual_client_free(client);
}

static struct {
    char *key, *value;
} stored[8];

static char **place_of(const mcpdual_result *question) {
    size_t i = 0;
    while (stored[i].key && strcmp(stored[i].key, get(question, "/key")) != 0)
        CHECK(++i < 8);
    if (!stored[i].key)
        stored[i].key = strdup(get(question, "/key"));
    return &stored[i].value;
}

static void load(void *unused, const mcpdual_result *question, mcpdual_answer *answer) {
    (void)unused;
    SUCCEEDS(mcpdual_answer_set_string(answer, "value", *place_of(question), &error));
}

static void save(void *unused, const mcpdual_result *question, mcpdual_answer *answer) {
    (void)unused;
    char **place = place_of(question);
    const char *value = get(question, "/value");
    free(*place);
    *place = value ? strdup(value) : NULL;
    SUCCEEDS(mcpdual_answer_set(answer, "{}", &error));
}

static mcpdual_client *with_a_store(const char *url) {
    mcpdual_client *client = authorized(url, "{\"store\": true, \"redirectUri\": \"https://app.invalid/back\"}");
    SUCCEEDS(mcpdual_set_handler(client, "loadLogin", load, NULL, &error));
    SUCCEEDS(mcpdual_set_handler(client, "saveLogin", save, NULL, &error));
    return client;
}

static void logs_in_for_a_web_application(const char *url) {
    mcpdual_client *first = with_a_store(url), *later = with_a_store(url);
    FAILS(mcpdual_list_prompts(first, NULL, &error), "auth", "");
    const char *redirect = consent(get(OK(mcpdual_begin_login(first, NULL, &error)), "/url"));
    mcpdual_client_free(first);
    CHECK_TEXT(get(OK(mcpdual_finish_login(later, redirect, NULL, &error)), "/scopes/0"), "mcp");
    check_echo(later, "echo");
    expire_tokens(url);
    check_echo(later, "echo");
    mcpdual_client_free(later);
}

static void logs_in_as_itself(const char *url) {
    const char *auth =
        JSON({"grant" : "client_credentials", "clientId" : "fixture-client", "clientSecret" : "fixture-secret"});
    mcpdual_client *client = authorized(url, auth);
    CHECK(strstr(url, get(OK(mcpdual_login(client, NULL, &error)), "/issuer")) == url);
    check_echo(client, "echo");
    mcpdual_client_free(client);
}

int main(void) {
    const char *modern = serve(WORDS("modern", "--auth")), *legacy = serve(WORDS("legacy", "--auth"));
    sends_a_fixed_token(modern);
    asks_for_tokens(modern);
    asks_for_tokens_on_a_queue(legacy);
    logs_in_on_a_desktop(modern);
    logs_in_on_a_desktop(legacy);
    logs_in_for_a_web_application(modern);
    logs_in_as_itself(legacy);
    return finish();
}
