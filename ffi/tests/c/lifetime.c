/* What becomes of servers at fork and at exit. The test that runs this looks at the files that they leave. */
#include "support.h"

#include <sys/wait.h>
#include <unistd.h>

static mcpdual_client *left_open;

static mcpdual_client *saving_to(const char *file) {
    char script[128];
    snprintf(script, sizeof script, JSON([ {"on" : "end", "do" : [ {"delay" : 100}, {"save" : "%s"} ]} ]), file);
    mcpdual_client *client = over_stdio(WORDS("modern", "--script", script), NULL);
    puts(get(OK(mcpdual_call_tool(client, "inspect", NULL, NULL, &error)), "/structuredContent/pid"));
    fflush(stdout);
    return client;
}

static void forks(mcpdual_client *inherited) {
    const char *pid = get(OK(mcpdual_call_tool(inherited, "inspect", NULL, NULL, &error)), "/structuredContent/pid");
    pid_t child = fork();
    if (child == 0) {
        FAILS(mcpdual_list_tools(inherited, NULL, &error), "closed", "fork");
        mcpdual_client_free(inherited);
        left_open = saving_to("child");
        exit(finish());
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_TEXT(get(OK(mcpdual_call_tool(inherited, "inspect", NULL, NULL, &error)), "/structuredContent/pid"), pid);
}

int main(void) {
    mcpdual_client *client = saving_to("shut-down");
    mcpdual_shutdown();
    CHECK(access("shut-down", F_OK) == 0);
    FAILS(mcpdual_connect(client, &error), "closed", "");
    mcpdual_client_free(client);

    left_open = saving_to("left-open");
    forks(left_open);
    mcpdual_client_free(saving_to("freed"));
    return finish();
}
