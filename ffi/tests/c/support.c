#include "support.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

extern char **environ;

mcpdual_error *error;
static mcpdual_error *last_failure;
static mcpdual_result *kept[1024];
static size_t kept_count;

void fail(const char *file, int line, const char *expected, const char *actual) {
    fprintf(stderr, "%s:%d: expected %s, got %s\n", file, line, expected, actual ? actual : "NULL");
    exit(1);
}

void check_text(const char *file, int line, const char *actual, const char *expected) {
    if (!actual || strcmp(actual, expected) != 0)
        fail(file, line, expected, actual);
}

void check_success(const char *file, int line, bool succeeded) {
    if (!succeeded || error)
        fail(file, line, "success", mcpdual_error_json(error));
}

const mcpdual_result *keep(const char *file, int line, mcpdual_result *result) {
    check_success(file, line, result != NULL);
    CHECK(kept_count < COUNT(kept));
    return kept[kept_count++] = result;
}

const mcpdual_error *check_failure(const char *file, int line, bool succeeded, const char *kind, const char *words) {
    if (succeeded || !error)
        fail(file, line, kind, "no error");
    if (strcmp(mcpdual_error_kind(error), kind) != 0)
        fail(file, line, kind, mcpdual_error_json(error));
    if (!strstr(mcpdual_error_message(error), words))
        fail(file, line, words, mcpdual_error_message(error));
    mcpdual_error_free(last_failure);
    last_failure = error;
    error = NULL;
    return last_failure;
}

int finish(void) {
    while (kept_count > 0) {
        mcpdual_result_free(kept[--kept_count]);
        /* So that valgrind would see a leak. */
        kept[kept_count] = NULL;
    }
    mcpdual_error_free(last_failure);
    last_failure = NULL;
    return 0;
}

const char *get(const mcpdual_result *result, const char *pointer) {
    return mcpdual_result_get(result, pointer, NULL);
}

const char *setting(const char *name) {
    const char *value = getenv(name);
    CHECK(value);
    return value;
}

/* `argv` must be zeroed, with room for 16. Returns how many it holds. */
static size_t fixture_command(const char **argv, const char *const *arguments) {
    size_t count = 0;
    argv[count++] = setting("MCPDUAL_FIXTURE");
    while (*arguments && count < 14)
        argv[count++] = *arguments++;
    return count;
}

const char *serve(const char *const *arguments) {
    static char urls[32][128];
    static size_t count;
    const char *argv[16] = {0};
    argv[fixture_command(argv, arguments)] = "--http";

    int input[2], output[2];
    CHECK(pipe(input) == 0 && pipe(output) == 0);
    CHECK(fcntl(input[1], F_SETFD, FD_CLOEXEC) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    pid_t pid;
    CHECK(posix_spawn(&pid, argv[0], &actions, NULL, (char *const *)argv, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);

    FILE *printed = fdopen(output[0], "r");
    CHECK(printed && count < COUNT(urls) && fscanf(printed, "%127s", urls[count]) == 1);
    fclose(printed);
    return urls[count++];
}

mcpdual_client *over_http(const char *kind, const char *options) {
    mcpdual_client *client = mcpdual_client_from_url(serve(WORDS(kind)), options, &error);
    SUCCEEDS(client);
    return client;
}

mcpdual_client *over_stdio(const char *const *arguments, const char *options) {
    const char *argv[16] = {0};
    fixture_command(argv, arguments);
    mcpdual_client *client = mcpdual_client_from_command(argv, options, &error);
    SUCCEEDS(client);
    return client;
}

void on_each_transport(void (*test)(mcpdual_client *)) {
    mcpdual_client *clients[] = {over_http("modern", NULL), over_stdio(WORDS("modern"), NULL)};
    for (size_t i = 0; i < COUNT(clients); i++) {
        test(clients[i]);
        SUCCEEDS(mcpdual_close(clients[i], &error));
        mcpdual_client_free(clients[i]);
    }
}

void check_echo(const mcpdual_client *client, const char *name) {
    mcpdual_result *result = mcpdual_call_tool(client, name, JSON({"text" : "hi"}), NULL, &error);
    SUCCEEDS(result);
    CHECK_TEXT(mcpdual_result_text(result), "hi");
    mcpdual_result_free(result);
}

void await_stats(const mcpdual_client *client, const char *until) {
    char arguments[256];
    snprintf(arguments, sizeof arguments, "{\"until\": %s}", until);
    CHECK(!mcpdual_result_is_error(OK(mcpdual_call_tool(client, "stats", arguments, NULL, &error))));
}

char *large_arguments(size_t bytes) {
    char *arguments = malloc(bytes + 12);
    CHECK(arguments);
    memcpy(arguments, "{\"text\":\"", 9);
    memset(arguments + 9, 'x', bytes);
    memcpy(arguments + 9 + bytes, "\"}", 3);
    return arguments;
}
