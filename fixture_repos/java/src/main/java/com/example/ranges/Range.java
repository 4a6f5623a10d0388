package com.example.ranges;

/** Whole numbers from one to another, written as {@code 3-7}. */
public record Range(int from, int to) {
    public static Range parse(String text) {
        int dash = text.indexOf('-');
        return new Range(Integer.parseInt(text.substring(0, dash)), Integer.parseInt(text.substring(dash + 1)));
    }

    public int size() {
        return to - from + 1;
    }
}
