import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** The contender's side of the protocol in ../README.md. An adapter implements Blocking or Async. */
final class Driver {
    interface Client {
        /** Starts to repeat the operation until the deadline, at least once, and gives the count. */
        Future<Long> repeat(long deadline, boolean alone);

        void close();
    }

    /** A client whose calls block. Each call in flight gets a thread. */
    interface Blocking extends Client {
        /** Does the job's operation and checks its result. */
        void perform() throws Exception;

        @Override
        default Future<Long> repeat(long deadline, boolean alone) {
            FutureTask<Long> task = new FutureTask<>(() -> count(deadline, () -> {
                perform();
                return null;
            }));
            if (alone) {
                task.run();
            } else {
                new Thread(task).start();
            }
            return task;
        }
    }

    /** A client that returns futures. Each operation starts on the thread that completed the one before. */
    interface Async extends Client {
        /** Starts the job's operation. The future completes once its result is checked. */
        CompletableFuture<?> perform();

        @Override
        default Future<Long> repeat(long deadline, boolean alone) {
            CompletableFuture<Long> total = new CompletableFuture<>();
            chain(1, deadline, total);
            return total;
        }

        private void chain(long number, long deadline, CompletableFuture<Long> total) {
            // A future that is already complete is followed by this loop, as a callback would nest.
            CompletableFuture<?> operation = perform();
            while (operation.isDone() && !operation.isCompletedExceptionally() && !isOver(deadline)) {
                operation = perform();
                number++;
            }
            long done = number;
            operation.thenRun(() -> {
                if (isOver(deadline)) {
                    total.complete(done);
                } else {
                    chain(done + 1, deadline, total);
                }
            }).exceptionally(error -> {
                total.completeExceptionally(error);
                return null;
            });
        }
    }

    interface Connector {
        Client connect(Job job) throws Exception;
    }

    private final Connector connector;
    private final List<Client> clients = new ArrayList<>();
    private Job job;

    private Driver(Connector connector) {
        this.connector = connector;
    }

    /** Obeys the harness, then ends the process. */
    static void serve(Connector connector) {
        Driver driver = new Driver(connector);
        try (var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.out.println(driver.obey(List.of(line.split("\t"))));
            }
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    private String obey(List<String> words) throws Exception {
        switch (words.get(0)) {
            case "open" -> {
                job = new Job(words.subList(1, words.size()));
                clients.add(open());
            }
            case "run" -> {
                long start = System.nanoTime();
                long deadline = start + (long) (Double.parseDouble(words.get(1)) * 1e9);
                long done = run(deadline, Integer.parseInt(words.get(2)));
                double seconds = (System.nanoTime() - start) / 1e9;
                return "ok " + done + " " + seconds;
            }
            case "close" -> {
                clients.forEach(Client::close);
                clients.clear();
            }
            default -> throw new IllegalArgumentException("unknown command " + words.get(0));
        }
        return "ok";
    }

    private Client open() throws Exception {
        Client client = connector.connect(job);
        client.repeat(System.nanoTime(), true).get();
        return client;
    }

    private long run(long deadline, int inFlight) throws Exception {
        if (job.reconnect) {
            return count(deadline, () -> {
                open().close();
                return null;
            });
        }
        List<Future<Long>> counts = new ArrayList<>();
        while (counts.size() < inFlight) {
            counts.add(clients.get(clients.size() - 1).repeat(deadline, inFlight == 1));
        }
        long done = 0;
        for (Future<Long> count : counts) {
            done += count.get();
        }
        return done;
    }

    private static long count(long deadline, Callable<?> operation) throws Exception {
        long done = 0;
        do {
            operation.call();
            done++;
        } while (!isOver(deadline));
        return done;
    }

    private static boolean isOver(long deadline) {
        return System.nanoTime() - deadline >= 0;
    }
}
