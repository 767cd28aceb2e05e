/** Works in one method, which is compiled before the work begins. */
public class Steady {
    static volatile long sink;

    static void spin() {
        for (int i = 0; i < 1000; i++) sink += i;
    }

    static void work(long milliseconds) {
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) spin();
    }

    public static void main(String[] arguments) throws Exception {
        work(300);
        Work.meet("ready", "go");
        work(400);
        Work.meet("done", "never");
    }
}
