public class Repro {
    public static void main(String[] args) {
        com.example.ranges.Range.parse("-3-7");
    }
}
