# A signal chain whose filters are replaced as the run goes on.
#
# Effect: early guesses fail. A site looks monomorphic until a new filter class reaches it, after 10, 60, 400 and
# 2,500 batches. A low threshold compiles before the profile has seen them and pays in failed guards and
# recompilation; a high one waits in slow code. `inline.guard` chooses how a failure is paid for.
#
# Usage: phases.rb [BATCHES]

class Gain
  def initialize(factor) = @factor = factor
  def apply(sample) = sample * @factor >> 4
end

class Offset
  def initialize(amount) = @amount = amount
  def apply(sample) = sample + @amount
end

class Clip
  def initialize(limit) = @limit = limit

  def apply(sample)
    return @limit if sample > @limit
    return -@limit if sample < -@limit

    sample
  end
end

class Smooth
  def initialize = @level = 0
  def apply(sample) = @level += (sample - @level) >> 2
end

class Echo
  def initialize(delay)
    @history = Array.new(delay, 0)
    @cursor = 0
  end

  def apply(sample)
    mixed = sample + (@history[@cursor] >> 1)
    @history[@cursor] = mixed
    @cursor += 1
    @cursor = 0 if @cursor == @history.size
    mixed
  end
end

class Chain
  attr_accessor :input, :middle, :output

  def initialize
    @input = Gain.new(20)
    @middle = Offset.new(3)
    @output = Gain.new(12)
    @phase = 0
  end

  def next_sample
    @phase = (@phase + 37) & 1023
    @phase - 512
  end

  def process(sample) = output.apply(middle.apply(input.apply(sample)))

  def batch(length)
    sum = 0
    length.times { sum += process(next_sample).abs }
    sum
  end
end

def rewire(chain, batch)
  case batch
  when 10 then chain.middle = Smooth.new
  when 60 then chain.output = Clip.new(300)
  when 400 then chain.input = Offset.new(-7)
  when 2_500 then chain.middle = Echo.new(11)
  end
end

batches = (ARGV[0] || 16_000).to_i
chain = Chain.new
checksum = 0
batches.times do |batch|
  rewire(chain, batch)
  checksum += chain.batch(16)
end
puts checksum
