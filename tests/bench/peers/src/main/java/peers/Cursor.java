package peers;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads the MessagePack of an upload in place, allocating nothing. It trusts its input. */
final class Cursor {
    private static final VarHandle SHORT = view(short[].class);
    private static final VarHandle INT = view(int[].class);
    private static final VarHandle LONG = view(long[].class);

    byte[] bytes;
    int at;

    private static VarHandle view(Class<?> type) {
        return MethodHandles.byteArrayViewVarHandle(type, ByteOrder.BIG_ENDIAN);
    }

    private int advance(int length) {
        at += length;
        return at - length;
    }

    private int takeByte() {
        return bytes[at++] & 0xff;
    }

    private int takeShort() {
        return (short) SHORT.get(bytes, advance(2)) & 0xffff;
    }

    int takeArrayLength() {
        int head = takeByte();
        return head == 0xdc ? takeShort() : head & 0x0f;
    }

    long takeNumber() {
        int head = takeByte();
        return switch (head) {
            case 0xcc -> takeByte();
            case 0xcd -> takeShort();
            case 0xce -> (int) INT.get(bytes, advance(4)) & 0xffffffffL;
            case 0xcf -> (long) LONG.get(bytes, advance(8));
            default -> head;
        };
    }

    /** Passes over a string and returns its length, so it is the bytes just before `at`. */
    int skipText() {
        int head = takeByte();
        int length = head == 0xd9 ? takeByte() : head & 0x1f;
        at += length;
        return length;
    }
}
