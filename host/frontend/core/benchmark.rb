# Benchmark. There is one clock, so all time is the user's time.
#
# Loaded for: "benchmark"
module Benchmark
  CAPTION = "      user     system      total        real\n"
  FORMAT = "%10.6u %10.6y %10.6t %10.6r\n"

  class Tms
    CAPTION = Benchmark::CAPTION
    FORMAT = Benchmark::FORMAT

    fields utime: :any, stime: :any, cutime: :any, cstime: :any, real: :any, label: :any
    attr_reader :utime, :stime, :cutime, :cstime, :real, :label

    unsupported %i[add add! inspect]

    def initialize(utime = 0.0, stime = 0.0, cutime = 0.0, cstime = 0.0, real = 0.0, label = nil)
      @utime, @stime, @cutime, @cstime, @real, @label = utime, stime, cutime, cstime, real, label.to_s
    end

    def total = @utime + @stime + @cutime + @cstime
    def to_a = [@label, @utime, @stime, @cutime, @cstime, @real]
    def to_h = %i[label utime stime cutime cstime real].zip(to_a).to_h
    def to_s = format
    def +(other) = __combine(other) { |a, b| a + b }
    def -(other) = __combine(other) { |a, b| a - b }
    def *(other) = __combine(other) { |a, b| a * b }
    def /(other) = __combine(other) { |a, b| a / b }
    def __combine(other) = Tms.new(*(1..5).map { |i| yield to_a[i], Prim.is_a?(other, Tms) ? other.to_a[i] : other })

    def format(template = nil, *arguments)
      values = { "u" => @utime, "y" => @stime, "U" => @cutime, "Y" => @cstime, "t" => total, "r" => @real }
      first, *rest = (template || FORMAT).split("%", -1)
      text = rest.inject(first) do |done, part|
        flags = part.chars.take_while { |sign| "-+.0123456789".include?(sign) }.join
        letter = part[flags.size]
        next "#{done}%#{part}" unless letter == "n" || values.key?(letter)

        filled = letter == "n" ? "%#{flags}s" % @label : "%#{flags}f" % values[letter]
        "#{done}#{letter == "r" ? "(#{filled})" : filled}#{part[flags.size + 1..]}"
      end
      template ? text % arguments : text
    end
  end

  # What `bmbm` yields. It keeps each block for later.
  class Job
    fields list: :any
    attr_reader :list

    def item(label = "", &block) = block ? tap { @list << [label.to_s, block] } : raise(ArgumentError, "no block")
    alias report item
  end

  # What `bm` yields. It times each block at once.
  class Report
    fields list: :any
    attr_reader :list

    def item(label = "", &block) = Benchmark.measure(label, &block).tap { |times| @list << times }
    alias report item
  end

  module_function

  def realtime
    start = Host.now
    yield
    (Host.now - start) / 1e9
  end

  def ms(&block) = Benchmark.realtime(&block) * 1000
  def measure(label = "", &block) = Benchmark.realtime(&block).then { |time| Tms.new(time, 0.0, 0.0, 0.0, time, label) }
  def bm(width = 0, *labels, &block) = Benchmark.benchmark(CAPTION, width, FORMAT, *labels, &block)

  def benchmark(caption = "", least_width = nil, template = nil, *labels)
    results = yield report = Prim.new(Report, [])
    width = [(least_width || 0) + 1, *report.list.map { |times| times.label.size }].max
    $stdout.print(" " * width, caption) unless caption.empty?
    report.list.each { |times| $stdout.print(times.label.ljust(width), times.format(template)) }
    summaries = Prim.is_a?(results, Array) ? results.grep(Tms) : []
    summaries.each { |times| $stdout.print((labels.shift || times.label).ljust((least_width || 0) + 1), times.format(template)) }
    report.list
  end

  def bmbm(least_width = 0)
    yield job = Prim.new(Job, [])
    width = [least_width, *job.list.map { |label, _| label.size }].max + 1
    round = lambda do
      job.list.map do |label, block|
        $stdout.print(label.ljust(width))
        Benchmark.measure(label, &block).tap { |times| $stdout.print(times) }
      end
    end
    $stdout.puts("Rehearsal ".ljust(width + CAPTION.size, "-"))
    total = round.call.sum(Tms.new).format("total: %tsec")
    $stdout.print(" #{total}\n\n".rjust(width + CAPTION.size + 2, "-"), " " * width, CAPTION)
    round.call
  end
end
