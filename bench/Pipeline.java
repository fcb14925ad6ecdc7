// Usage: java Pipeline.java SIZE...
// Chains of threads joined by ArrayBlockingQueues. It prints their ids as tests/tools/talkers.c does.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;

public class Pipeline {
    static void work(BlockingQueue<Long> in, BlockingQueue<Long> out, CompletableFuture<String> id) {
        try {
            id.complete(Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString());
            for (long item = 1;;) {
                item = in == null ? item : in.take();
                for (int i = 0; i < 100; i++) {
                    item = item * 6364136223846793005L + (item >>> 52);
                }
                if (out != null) {
                    out.put(item);
                }
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] sizes) throws Exception {
        List<List<String>> groups = new ArrayList<>();
        for (String size : sizes) {
            List<String> ids = new ArrayList<>();
            BlockingQueue<Long> last = null;
            for (int left = Integer.parseInt(size); left > 0; left--) {
                BlockingQueue<Long> in = last;
                BlockingQueue<Long> out = left > 1 ? new ArrayBlockingQueue<>(16) : null;
                CompletableFuture<String> id = new CompletableFuture<>();
                new Thread(() -> work(in, out, id), "worker").start();
                ids.add(id.get());
                last = out;
            }
            groups.add(ids);
        }
        System.out.println("{\"pid\":" + ProcessHandle.current().pid() + ",\"groups\":" + groups + "}");
        Thread.sleep(1_200_000);
        System.exit(0);
    }
}
