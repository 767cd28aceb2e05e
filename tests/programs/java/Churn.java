import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Loads one class again and again under the names Gen00000, Gen00001... and unloads each, so that
 * the same addresses hold ever new methods and code. Generation N is called only by via(N % 5).
 */
public class Churn extends ClassLoader {
    static void via0(Runnable work) { work.run(); }
    static void via1(Runnable work) { work.run(); }
    static void via2(Runnable work) { work.run(); }
    static void via3(Runnable work) { work.run(); }
    static void via4(Runnable work) { work.run(); }

    static void runGeneration(String template, int number, long milliseconds) throws Exception {
        String name = "Gen" + Integer.toString(100000 + number).substring(1);
        byte[] bytes = template.replace("GenXXXXX", name).getBytes(StandardCharsets.ISO_8859_1);
        Runnable work = (Runnable) new Churn().defineClass(name, bytes, 0, bytes.length)
                .getConstructor().newInstance();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) {
            switch (number % 5) {
                case 0: via0(work); break;
                case 1: via1(work); break;
                case 2: via2(work); break;
                case 3: via3(work); break;
                default: via4(work);
            }
        }
    }

    /** Takes the path of GenXXXXX.class, the number of generations, and how many live at once. */
    public static void main(String[] arguments) throws Exception {
        String template = new String(Files.readAllBytes(Paths.get(arguments[0])),
                                     StandardCharsets.ISO_8859_1);
        int count = Integer.parseInt(arguments[1]);
        int atOnce = Integer.parseInt(arguments[2]);
        for (int number = 0; number < count; number++) {
            // Most are gone before their samples are read; some are read while they still run.
            runGeneration(template, number, number % 11 == 0 ? 120 : 8);
            if (number % atOnce == 0) System.gc();
        }
        runGeneration(template, count, 300);
        Thread.sleep(300);
    }
}
