package peers;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The seqs seen from one ledger, as sorted ranges. */
final class SeqRanges {
    /** First and last of each range, in turn. */
    private long[] ends = new long[2];
    private int size;

    /** False if the seq had been seen. */
    boolean add(long seq) {
        int at = size;
        while (at > 0 && ends[at - 2] > seq) {
            at -= 2;
        }
        if (at > 0 && seq <= ends[at - 1]) {
            return false;
        }
        boolean joinsBefore = at > 0 && ends[at - 1] == seq - 1;
        boolean joinsAfter = at < size && ends[at] == seq + 1;
        if (joinsBefore && joinsAfter) {
            System.arraycopy(ends, at + 1, ends, at - 1, size - at - 1);
            size -= 2;
        } else if (joinsBefore) {
            ends[at - 1] = seq;
        } else if (joinsAfter) {
            ends[at] = seq;
        } else {
            insert(at, seq, seq);
        }
        return true;
    }

    private void insert(int at, long first, long last) {
        if (size == ends.length) {
            ends = Arrays.copyOf(ends, 2 * size);
        }
        System.arraycopy(ends, at, ends, at + 2, size - at);
        ends[at] = first;
        ends[at + 1] = last;
        size += 2;
    }

    byte[] pack(Figures.Packer packer) {
        for (int i = 0; i < size; i++) {
            packer.put(ends[i]);
        }
        return packer.take();
    }

    void restore(byte[] packed) {
        for (ByteBuffer rest = ByteBuffer.wrap(packed); rest.hasRemaining(); ) {
            insert(size, Figures.take(rest), Figures.take(rest));
        }
    }
}
