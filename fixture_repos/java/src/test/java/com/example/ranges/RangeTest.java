package com.example.ranges;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class RangeTest {
    @Test
    public void bothEndsCount() {
        assertEquals(5, Range.parse("3-7").size());
    }
}
