/* What a client that breaks the protocol can and cannot do to a server of the test's own. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "protocol/message.h"
#include "tests/support/fixture.h"

SUITE(security);

static char uuid[UUID_BYTES];

static void server_start(void)
{
    use_simulator("", "GPU_MEMORY=16M");
    snprintf(uuid, sizeof uuid, "GPU-00-sim-m%d", getpid());
    shell("blasmux explain dgemm 999");
}

static int connection_open(void)
{
    int fd = socket_make();
    cr_assert_eq(socket_connect(fd, address_of_server(uuid, 0, getenv("BLASMUX_SCOPE"))), 0);
    return fd;
}

/* Posts the steps as one call on a new channel, and returns how the server ends it. */
static enum reason steps_post(const struct step *steps[QUEUE_COUNT], const void *staged,
                              size_t bytes)
{
    int fd = connection_open();
    int fds[MESSAGE_MAX_FDS];
    struct welcome welcome = {REASON_STARTING};
    cr_assert_eq(
        message_send(fd, &(struct message){MESSAGE_ATTACH, 1, 1}, sizeof(struct message), NULL, 0),
        0);
    while (welcome.reason == REASON_STARTING)
        cr_assert_eq(message_receive(fd, &welcome, sizeof welcome, fds, 60 * SECOND), 0);
    struct channel *channel =
        mmap(NULL, CHANNEL_BYTES + MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
    struct status_page *status_page =
        mmap(NULL, sizeof *status_page, PROT_READ, MAP_SHARED, fds[1], 0);
    cr_assert(channel != MAP_FAILED && status_page != MAP_FAILED);
    cr_assert(ftruncate(fds[0], 0) != 0 &&
              mprotect(status_page, sizeof *status_page, PROT_WRITE) != 0);
    memcpy((char *)channel + CHANNEL_BYTES, staged, bytes);
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++) {
        if (steps[queue])
            channel->steps[queue][0] = *steps[queue];
        channel->posted[queue] = steps[queue] != NULL;
    }
    channel->request = (struct request){4096};
    if (steps[QUEUE_RUN] && steps[QUEUE_RUN]->run.op == OP_GETRS) {
        channel->request.flags = REQUEST_SOLVE;
        channel->solve = steps[QUEUE_RUN]->run;
    }
    channel->call = 1;
    EVENTUALLY((futex_wake(&status_page->asleep, 1), (uint32_t)channel->answer > REASON_NONE ||
                                                         channel->done[QUEUE_RUN] ||
                                                         channel->done[QUEUE_DOWNLOAD]));
    close(fd);
    return (uint32_t)channel->answer;
}

static enum reason copy_post(struct wire_copy copy)
{
    return steps_post((const struct step *[]){NULL, NULL, &(struct step){.copy = copy}}, "", 1);
}

static enum reason run_post(struct wire_run run)
{
    return steps_post((const struct step *[]){NULL, &(struct step){.run = run}, NULL}, "", 1);
}

Test(security, no_step_reaches_outside_its_grant)
{
    server_start();
    double pid = server_number("pid");
    cr_assert_eq(copy_post((struct wire_copy){0, 0, 4096, 0, 4096, 4096, 1}), REASON_NONE);
    const struct wire_copy copies[] = {
        {0, 0, 4096, 1, 4096, 4096, 1}, {0, -1, 8, 0, 8, 8, 1},
        {0, INT64_MAX, 8, 0, 8, 8, 1},  {0, 0, 8, 0, INT64_MIN, 8, 3},
        {0, 0, 8, 0, 8, 8, INT64_MAX},  {1, 0, 8, 0, 8, 8, 1},
        {-5, 0, 8, 0, 8, 8, 1}};
    for (int i = 0; i < LENGTH(copies); i++)
        cr_expect_eq(copy_post(copies[i]), REASON_DEVICE_ERROR, "copy %d", i);
    const struct wire_run good = {OP_GEMM,
                                  F64,
                                  .flags = {[FLAG_TRANS_A] = 'N', 'N'},
                                  .m = 8,
                                  .n = 8,
                                  .k = 8,
                                  .offset = {0, 0, 3584},
                                  .ld = {8, 8, 8}};
    cr_assert_eq(run_post(good), REASON_NONE);
    struct wire_run runs[] = {good, good, good, good, good, good, good};
    runs[0].offset[OPERAND_C] += 8;
    runs[1].offset[OPERAND_A] = 4;
    runs[2].ld[OPERAND_B] = INT32_MAX;
    runs[3].op = 200;
    runs[4].k = -1;
    runs[6].op = OP_GETRF; /* in a call that was admitted without a workspace */
    runs[5].flags[FLAG_TRANS_A] = 0;
    for (int i = 0; i < LENGTH(runs); i++)
        cr_expect_eq(run_post(runs[i]), REASON_DEVICE_ERROR, "run %d", i);
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50}), "gpu");
    cr_assert_eq(server_number("pid"), pid);
}

Test(security, pivots_are_checked)
{
    server_start();
    struct {
        int32_t pivots[2];
        double factors[4], sides[2];
    } staged = {{0}, {2, 0.5, 1, 3}, {1, 2}};
    const struct step upload = {.copy = {0, 0, sizeof staged, 0, sizeof staged, sizeof staged, 1}};
    const struct step solve = {{1},
                               .run = {OP_GETRS, F64, .flags[FLAG_TRANS_A] = 'N', .m = 2, .n = 1,
                                       .k = 2, .offset = {8, 0, 40}, .ld = {2, 2, 2}}};
    const struct step *steps[] = {&upload, &solve, NULL};
    const int32_t pivots[][2] = {{2, 2}, {1, 3}, {0, 1}};
    for (int i = 0; i < LENGTH(pivots); i++) {
        memcpy(staged.pivots, pivots[i], sizeof staged.pivots);
        cr_assert_eq(steps_post(steps, &staged, sizeof staged), i ? REASON_INVALID : REASON_NONE);
    }
}

Test(security, a_bad_greeting_ends_only_its_connection)
{
    server_start();
    const struct message messages[] = {{7}, {MESSAGE_FORGET, .region = 1}, {MESSAGE_ATTACH}};
    for (int i = 0; i < LENGTH(messages); i++) {
        int fd = connection_open();
        struct welcome welcome;
        cr_assert_eq(message_send(fd, &messages[i], sizeof messages[i] - (i == 2), NULL, 0), 0);
        cr_assert_eq(message_receive(fd, &welcome, sizeof welcome, NULL, 60 * SECOND), -EPIPE);
    }
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50}), "gpu");
}

Test(security, another_protocol_version_is_left_alone)
{
    use_simulator("", "STREAMS=1");
    int other = socket_make();
    cr_assert_eq(
        socket_bind(other, address_make(ADDRESS_PREFIX "0GPU-00-sim-m%d/%s", WIRE_VERSION + 1,
                                        geteuid(), getpid(), getenv("BLASMUX_SCOPE"))),
        0);
    cr_assert_eq(listen(other, 1), 0);
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50}), "gpu");
    shell("blasmux stop");
    cr_assert(accept(other, NULL, NULL) == -1 && errno == EAGAIN);
}

/* Runs in a child, as another user. Its connection to the test's server must be refused. It then
 * listens on the address of the scope "taken", where the test's client must send it nothing. */
static void other_user_run(uid_t uid, int ready)
{
    struct address theirs = address_of_server(uuid, 0, getenv("BLASMUX_SCOPE"));
    struct address taken = address_of_server(uuid, 0, "taken");
    struct status status;
    int fd = setuid(uid) == 0 ? socket_make() : -1;
    bool refused = socket_connect(fd, theirs) == -EACCES;
    message_send(fd, &(struct message){MESSAGE_STATUS}, sizeof(struct message), NULL, 0);
    refused &= message_receive(fd, &status, sizeof status, NULL, 60 * SECOND) == -EPIPE;
    int listener = socket_make();
    refused &= socket_bind(listener, taken) == 0 && listen(listener, 8) == 0;
    int peer = write(ready, "", 1) == 1 ? -1 : 0;
    for (int i = 0; i < 3000 && peer < 0; i++, clock_nap(10 * MILLISECOND))
        peer = accept(listener, NULL, NULL);
    struct message message;
    _exit(
        !(refused && message_receive(peer, &message, sizeof message, NULL, 60 * SECOND) == -EPIPE));
}

Test(security, users_refuse_each_other)
{
    if (geteuid() != 0)
        cr_skip_test("only root can be two users");
    server_start();
    for (uid_t uid = 65533; uid <= 65534; uid++) {
        int ready[2];
        char byte = 0;
        cr_assert_eq(pipe(ready), 0);
        pid_t other_user = fork();
        if (!other_user)
            other_user_run(uid, ready[1]);
        cr_assert_eq(read(ready[0], &byte, 1), 1);
        EXPECT_TEXT(shell("BLASMUX_SCOPE=taken calls dgemm 30"),
                    "not known to be this one\nno_server");
        spawned_must_succeed(other_user);
    }
}
