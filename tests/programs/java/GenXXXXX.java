/** The class that Churn renames. */
public class GenXXXXX implements Runnable {
    static long state = 1;

    static void step() {
        for (int i = 0; i < 100; i++) state = state * 2654435761L ^ state >>> 7;
    }

    public void run() {
        for (int i = 0; i < 100; i++) step();
    }
}
