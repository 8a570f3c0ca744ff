package peers;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** A bucket's sums as a long[], and their compact form: zigzag varints. */
final class Figures {
    static final int SALES_COUNT = 0;
    static final int SALES_MINOR = 1;
    static final int REFUND_COUNT = 2;
    static final int REFUND_MINOR = 3;
    /** Then one net sum for each pay method, by its code on the wire. */
    static final int METHODS = 4;
    static final int SIZE = METHODS + 5;

    private Figures() {}

    static void add(long[] to, long[] from) {
        for (int i = 0; i < SIZE; i++) {
            to[i] += from[i];
        }
    }

    /** A ByteArrayOutputStream without its lock. */
    static final class Packer extends ByteArrayOutputStream {
        Packer put(long value) {
            if (count + 10 > buf.length) {
                buf = java.util.Arrays.copyOf(buf, 2 * buf.length);
            }
            long rest = (value << 1) ^ (value >> 63);
            for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
                buf[count++] = (byte) (rest | 0x80);
            }
            buf[count++] = (byte) rest;
            return this;
        }

        Packer putAll(long[] figures) {
            for (long figure : figures) {
                put(figure);
            }
            return this;
        }

        byte[] take() {
            byte[] bytes = java.util.Arrays.copyOf(buf, count);
            count = 0;
            return bytes;
        }
    }

    static long take(ByteBuffer packed) {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = packed.get();
            value |= (long) (next & 0x7f) << shift;
            if (next >= 0) {
                return (value >>> 1) ^ -(value & 1);
            }
        }
    }

    static void addPacked(long[] to, ByteBuffer packed) {
        for (int i = 0; i < SIZE; i++) {
            to[i] += take(packed);
        }
    }
}
