import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Measures work by the thread's CPU time, so that a busy machine gives as many samples. */
final class Work {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static long deadline(long milliseconds) {
        return THREADS.getCurrentThreadCpuTime() + milliseconds * 1000000;
    }

    static boolean isBefore(long deadline) {
        return THREADS.getCurrentThreadCpuTime() < deadline;
    }

    /** With -Dsignals=FOLDER, creates one file there and waits for the test to create another. */
    static void meet(String ours, String theirs) throws IOException, InterruptedException {
        String folder = System.getProperty("signals");
        if (folder == null) return;
        new File(folder, ours).createNewFile();
        while (!new File(folder, theirs).exists()) Thread.sleep(10);
    }
}
