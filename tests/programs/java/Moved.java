/** Threads whose names differ after the 15th byte, and whose objects the collector has moved. */
public class Moved {
    static volatile long sink;
    static volatile Object garbage;

    static void spin() {
        for (int i = 0; i < 200000; i++) sink += i;
        java.util.concurrent.locks.LockSupport.parkNanos(2000000);
    }

    static void first() { for (;;) spin(); }

    static void second() { for (;;) spin(); }

    static void litter() {
        for (int i = 0; i < 100000; i++) garbage = new byte[100];
    }

    public static void main(String[] arguments) {
        new Thread(Moved::first, new StringBuilder("a name that is longer, ") + "first").start();
        litter();
        new Thread(Moved::second, new StringBuilder("a name that is longer, ") + "second").start();
        litter();
        System.gc();
        // Until the old places are used again, a stale reference still finds the name.
        for (int i = 0; i < 8; i++) litter();
        System.out.println("ready");
    }
}
