"""The parts of the benchmark that sets Tillmark beside Kafka Streams and Flink."""
