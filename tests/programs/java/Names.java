/** One thread that works under two names, which share their first 15 bytes; then a sudden end. */
public class Names {
    static volatile long sink;

    static void spin(long milliseconds) {
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);)
            for (int i = 0; i < 50000; i++) sink += i;
    }

    static void first() { spin(400); }

    static void second() { spin(400); }

    public static void main(String[] arguments) throws Exception {
        Thread.currentThread().setName("a name that is longer, first");
        first();
        Thread.sleep(500);
        Thread.currentThread().setName("a name that is longer, second");
        second();
        new ProcessBuilder("sh", "-c", "kill -KILL $PPID").start();
        second();
        Thread.sleep(60000);
    }
}
