import java.util.HashMap;

/** The app.jar of the docs. It looks keys up for a moment or, with an argument, for ever. */
public class App {
    static long found;

    public static void main(String[] arguments) throws Exception {
        HashMap<String, Integer> map = new HashMap<>();
        String[] keys = new String[1000];
        for (int i = 0; i < keys.length; i++) map.put(keys[i] = "key" + i, i);
        System.out.println("ready");
        do {
            for (long end = Work.deadline(150); Work.isBefore(end);)
                for (String key : keys) found += map.get(key);
        } while (arguments.length > 0);
    }
}
