// The statistics that contracts ask about, as in physim/interface/contracts.py.

/** The statistic of a gauge in a RingBuffer, over the ticks from `first` up to `end`. */
export function measure({ channel, stat, threshold }, record, first, end) {
  const readings = Array.from({ length: end - first }, (_, at) => record.at(first + at, channel));
  const average = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const mean = average(readings);
  if (stat === "mean") return mean;
  if (stat === "sd") return Math.sqrt(average(readings.map((value) => (value - mean) ** 2)));
  const rises = [...readings.keys()].filter(
    (at) => readings[at] >= threshold && readings[at - 1] < threshold,
  );
  return stat === "count" ? rises.length : (rises[0] ?? readings.length);
}
