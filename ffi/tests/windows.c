/* Pipes, jobs, batch files and the queue's event on Windows. Run it in the folder that has mcpdual-fixture.exe. */
#include <mcpdual.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define JSON(...) #__VA_ARGS__
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIXTURE ".\\mcpdual-fixture.exe"
#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define PATIENCE_MS 60000

static mcpdual_error *error;

static void fail(int line, const char *condition) {
    fprintf(stderr, "line %d: %s: %s\n", line, condition, error ? mcpdual_error_json(error) : "no error");
    exit(1);
}

static bool is(const char *actual, const char *expected) {
    return actual && strcmp(actual, expected) == 0;
}

static mcpdual_client *start(const char *const *command, const char *options) {
    mcpdual_client *client = mcpdual_client_from_command(command, options, &error);
    CHECK(mcpdual_connect(client, &error));
    return client;
}

static bool echoes(const mcpdual_client *client, const char *text) {
    const char *arguments = mcpdual_result_json(mcpdual_object_of_strings(WORDS("text", text), &error));
    return is(mcpdual_result_text(mcpdual_call_tool(client, "echo", arguments, NULL, &error)), text);
}

static HANDLE process_of(const mcpdual_client *client) {
    mcpdual_result *seen = mcpdual_call_tool(client, "inspect", NULL, NULL, &error);
    CHECK(seen);
    DWORD pid = strtoul(mcpdual_result_get(seen, "/structuredContent/pid", NULL), NULL, 10);
    HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    CHECK(process);
    return process;
}

static void carries_large_messages(const char *era) {
    static char large[1000000];
    memset(large, 'x', sizeof large - 1);
    mcpdual_client *client = start(WORDS(FIXTURE, era), NULL);
    CHECK(is(mcpdual_era(client), era) && echoes(client, "hi") && echoes(client, large));
    CHECK(mcpdual_close(client, &error));
}

static void reports_a_crash_and_starts_again(void) {
    mcpdual_client *client = start(WORDS(FIXTURE, "modern"), NULL);
    CHECK(!mcpdual_call_tool(client, "crash", JSON({"code" : 3, "text" : "last words"}), NULL, &error));
    CHECK(strstr(mcpdual_error_message(error), "status 3") && strstr(mcpdual_error_message(error), "last words"));
    CHECK(mcpdual_error_outcome_unknown(error) && echoes(client, "again"));
}

static void takes_the_answer_of_a_server_that_exits(void) {
    const char *script = JSON([ {"on" : "tools/call", "do" : [ "standard", {"exit" : 0} ]} ]);
    mcpdual_client *client = start(WORDS(FIXTURE, "modern", "--script", script), NULL);
    mcpdual_result *result = mcpdual_call_tool(client, "big", JSON({"bytes" : 300000}), NULL, &error);
    CHECK(result && strlen(mcpdual_result_text(result)) == 300000);
}

/* Were its silence counted before it had read the probe, an initialize would be waiting behind that. */
static void counts_silence_from_the_read(void) {
    const char *slow = JSON([ {"on" : "start", "do" : [ {"delay" : 3000} ]} ]);
    mcpdual_client *client = start(WORDS(FIXTURE, "dual", "--script", slow), NULL);
    mcpdual_result *stats = mcpdual_call_tool(client, "stats", NULL, NULL, &error);
    CHECK(stats && !mcpdual_result_get(stats, "/structuredContent/requests/initialize", NULL));

    const char *silent = JSON([ {"on" : "server/discover", "do" : ["silence"]} ]);
    CHECK(is(mcpdual_era(start(WORDS(FIXTURE, "legacy", "--script", silent), NULL)), "legacy"));
}

static void lets_a_server_save(void) {
    remove("saved.txt");
    const char *script = JSON([ {"on" : "end", "do" : [ {"delay" : 100}, {"save" : "saved.txt"} ]} ]);
    start(WORDS(FIXTURE, "modern", "--script", script), NULL);
    mcpdual_shutdown();
    CHECK(remove("saved.txt") == 0);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* As npm installs npx: a shell script, which must be passed over, beside a batch file. */
static void finds_a_batch_file_and_kills_what_it_started(void) {
    CreateDirectoryA("shims", NULL);
    write_file("shims\\npx", "#!/bin/sh\n");
    write_file("shims\\npx.cmd", "@echo off\n" FIXTURE " %*\n");
    mcpdual_client *client = start(WORDS("npx", "modern", "--record", "a & b.txt"), JSON({"env" : {"Path" : "shims"}}));
    HANDLE grandchild = process_of(client);
    CHECK(echoes(client, "hi") && mcpdual_close(client, &error));
    CHECK(WaitForSingleObject(grandchild, PATIENCE_MS) == WAIT_OBJECT_0);
    CHECK(remove("a & b.txt") == 0);

    write_file("shims\\npx.cmd", "@echo off\n" FIXTURE " modern --script "
                                 "\"[{\\\"on\\\":\\\"end\\\",\\\"do\\\":[\\\"block\\\"]}]\"\n");
    client = start(WORDS("npx"), JSON({"env" : {"Path" : "shims"}}));
    grandchild = process_of(client);
    CHECK(mcpdual_close(client, &error));
    CHECK(WaitForSingleObject(grandchild, PATIENCE_MS) == WAIT_OBJECT_0);
}

static mcpdual_event *next_by_waiting(const mcpdual_queue *queue) {
    mcpdual_event *event = NULL;
    while (!event) {
        CHECK(WaitForSingleObject(mcpdual_queue_handle(queue), PATIENCE_MS) == WAIT_OBJECT_0);
        event = mcpdual_queue_next(queue, 0);
    }
    return event;
}

static void signals_its_event(const mcpdual_client *client) {
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    CHECK(mcpdual_queue_fd(queue) == -1 && WaitForSingleObject(mcpdual_queue_handle(queue), 0) == WAIT_TIMEOUT);
    uint64_t call =
        mcpdual_queue_start(queue, client, "callTool", JSON({"name" : "hang"}), JSON({"progress" : true}), &error);
    CHECK(mcpdual_event_type(next_by_waiting(queue)) == MCPDUAL_EVENT_PROGRESS);
    mcpdual_queue_cancel(queue, call);
    CHECK(is(mcpdual_error_kind(mcpdual_event_error(next_by_waiting(queue))), "cancelled"));
    CHECK(!mcpdual_queue_next(queue, 0) && WaitForSingleObject(mcpdual_queue_handle(queue), 0) == WAIT_TIMEOUT);
    mcpdual_queue_free(queue);
}

/* Starts a program whose input stays open until this one ends, and reads its first line. */
static HANDLE launch(char *command, char line[static 128]) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    STARTUPINFOA startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    HANDLE input, output;
    CHECK(CreatePipe(&startup.hStdInput, &input, &inherited, 0) && SetHandleInformation(input, HANDLE_FLAG_INHERIT, 0));
    CHECK(CreatePipe(&output, &startup.hStdOutput, &inherited, 0));
    PROCESS_INFORMATION started;
    CHECK(CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started));
    CloseHandle(startup.hStdOutput);
    memset(line, 0, 128);
    for (DWORD length = 0, count; !strchr(line, '\n'); length += count)
        CHECK(length < 127 && ReadFile(output, line + length, 127 - length, &count, NULL));
    strtok(line, "\r\n");
    return started.hProcess;
}

static void works_over_http(void) {
    char command[] = FIXTURE " legacy --http", url[128];
    launch(command, url);
    mcpdual_client *client = mcpdual_client_from_url(url, NULL, &error);
    CHECK(echoes(client, "hi"));
    signals_its_event(client);
}

static int host_a_stubborn_server(void) {
    const char *script = JSON([ {"on" : "end", "do" : ["block"]} ]);
    printf("%lu\n", GetProcessId(process_of(start(WORDS(FIXTURE, "modern", "--script", script), NULL))));
    fflush(stdout);
    return getchar();
}

static void ends_the_servers_of_a_host_that_is_killed(const char *self) {
    char command[MAX_PATH + 16], pid[128];
    snprintf(command, sizeof command, "\"%s\" host", self);
    HANDLE host = launch(command, pid), server = OpenProcess(SYNCHRONIZE, FALSE, strtoul(pid, NULL, 10));
    CHECK(server && TerminateProcess(host, 1) && WaitForSingleObject(server, PATIENCE_MS) == WAIT_OBJECT_0);
}

int main(int argc, char **argv) {
    if (argc > 1)
        return host_a_stubborn_server();
    carries_large_messages("modern");
    carries_large_messages("legacy");
    reports_a_crash_and_starts_again();
    takes_the_answer_of_a_server_that_exits();
    counts_silence_from_the_read();
    finds_a_batch_file_and_kills_what_it_started();
    signals_its_event(start(WORDS(FIXTURE, "modern"), NULL));
    works_over_http();
    ends_the_servers_of_a_host_that_is_killed(argv[0]);
    lets_a_server_save();
    puts("passed");
}
