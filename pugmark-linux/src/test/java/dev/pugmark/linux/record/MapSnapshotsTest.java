package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class MapSnapshotsTest {
    private final MapSnapshots snapshots = new MapSnapshots();

    @Test
    void newCodeAloneLeavesTheMapWhole() {
        snapshots.add("10 8 stays\n");
        snapshots.add("10 8 stays\n20 8 added\n");
        assertThat(snapshots.showFreedCode()).isFalse();
    }

    @Test
    void onceCodeIsFreedOnlyWhatLastedIsNamed() {
        snapshots.add("10 8 stays\n20 8 freed\n");
        snapshots.add("10 8 stays\n20 8 successor\n30 8 added\n");
        assertThat(snapshots.showFreedCode()).isTrue();
        assertThat(new String(snapshots.lasting(), StandardCharsets.UTF_8)).isEqualTo("10 8 stays\n");
    }
}
