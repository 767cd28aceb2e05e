import java.util.concurrent.locks.LockSupport;

/** Threads that wait for ever, each in its own way, and one that keeps waking. */
public class Waits {
    static final Object HELD = new Object();

    static void parks() {
        for (;;) LockSupport.park();
    }

    static void wantsLock() {
        synchronized (HELD) {
            System.out.println("unreachable");
        }
    }

    static void reads() {
        try {
            System.in.read();
        } catch (java.io.IOException error) {
            throw new RuntimeException(error);
        }
    }

    static void naps() throws InterruptedException {
        for (;;) Thread.sleep(30);
    }

    static void start(String name, Runnable work) throws InterruptedException {
        Thread thread = new Thread(work, name);
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE && !name.equals("reader")) Thread.sleep(5);
    }

    public static void main(String[] arguments) throws InterruptedException {
        synchronized (HELD) {
            start("reader", Waits::reads);
            start("parker", Waits::parks);
            start("contender", Waits::wantsLock);
            System.out.println("ready");
            naps();
        }
    }
}
