package peers;

import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.AbstractStoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Lets a Streams processor keep plain objects between commits. Streams flushes every caching store
 * just before a commit, inside its transaction; this store runs the processor's action then. The
 * built-in cache gives the same guarantee, but serialises state for every record.
 */
final class CommitHook implements StateStore, CachedStateStore<Void, Void> {
    interface Action {
        void run() throws Exception;
    }

    private final String name;
    private InternalProcessorContext<?, ?> context;
    private ProcessorNode<?, ?, ?, ?> node;
    private Action action;
    private boolean open;

    private CommitHook(String name) {
        this.name = name;
    }

    static StoreBuilder<CommitHook> builder(String name) {
        return new AbstractStoreBuilder<Void, Void, CommitHook>(
                name, null, null, org.apache.kafka.common.utils.Time.SYSTEM) {
            @Override
            public CommitHook build() {
                return new CommitHook(name());
            }
        }.withLoggingDisabled();
    }

    /** Call from the processor's init. */
    void attach(ProcessorContext<?, ?> owner, Action beforeCommit) {
        context = (InternalProcessorContext<?, ?>) owner;
        node = context.currentNode();
        action = beforeCommit;
    }

    @Override
    public void flushCache() {
        if (action == null) {
            return;
        }
        long now = context.currentSystemTimeMs();
        context.setCurrentNode(node);
        context.setRecordContext(new ProcessorRecordContext(now, -1, -1, null, new RecordHeaders()));
        try {
            action.run();
        } catch (RuntimeException failure) {
            throw failure;
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        } finally {
            context.setCurrentNode(null);
        }
    }

    @Override
    public void init(StateStoreContext stores, StateStore root) {
        stores.register(root, (key, value) -> {});
        open = true;
    }

    /** So that Streams keeps its process id, and fences a killed run's transaction at once. */
    @Override
    public boolean persistent() {
        return true;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void close() {
        open = false;
        action = null;
    }

    @Override
    public void flush() {}

    @Override
    public void clearCache() {}

    @Override
    public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean oldValues) {
        return false;
    }
}
