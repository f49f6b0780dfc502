package dev.pugmark.cli.live;

import dev.pugmark.linux.record.BranchFilter;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.recording.records.SampleType;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that add fields to samples. */
final class SampleOptions {
    @Option(
            names = {"-d", "--data"},
            description = "Record the virtual address that was accessed.")
    boolean addresses;

    @Option(names = "--phys-data", description = "Record the physical address, with or without -d.")
    boolean physicalAddresses;

    @Option(names = "--data-page-size", description = "Record the size of the page that was accessed.")
    boolean dataPageSize;

    @Option(names = "--code-page-size", description = "Record the size of the instruction's page.")
    boolean codePageSize;

    @Option(
            names = {"-W", "--weight"},
            description = "Record the latency.")
    boolean weight;

    @Option(
            names = {"-P", "--period"},
            description = "Record the period even when it is fixed.")
    boolean period;

    @Option(
            names = {"-T", "--timestamp"},
            description = "Record the time, as is always done.")
    boolean time;

    @Option(names = "--sample-cpu", description = "Record the CPU.")
    boolean cpu;

    @Option(
            names = {"-b", "--branch-any"},
            description = "Record the last taken branches.")
    boolean anyBranch;

    @Option(
            names = {"-j", "--branch-filter"},
            paramLabel = "KINDS",
            description = "Record the last branches of these kinds, as in any_call,u.")
    @Nullable
    String branchFilter;

    void applyTo(RecordOptions options) {
        options.sampleFields = (addresses ? SampleType.ADDR | SampleType.DATA_SRC : 0)
                | (physicalAddresses ? SampleType.PHYS_ADDR : 0)
                | (dataPageSize ? SampleType.DATA_PAGE_SIZE : 0)
                | (codePageSize ? SampleType.CODE_PAGE_SIZE : 0)
                | (weight ? SampleType.WEIGHT : 0)
                | (period ? SampleType.PERIOD : 0)
                | (time ? SampleType.TIME : 0)
                | (cpu ? SampleType.CPU : 0);
        options.branchFilter =
                branchFilter != null ? BranchFilter.parse(branchFilter) : anyBranch ? BranchFilter.ANY : 0;
    }
}
