# Simulates the lifts of a building under three rules of dispatch. A larger program is several copies of this
# file, each with another name for the module. JRuby 9.3 runs it too, so it keeps to Ruby 2.6.
module Building
  FLOORS = 24
  Rider = Struct.new(:from, :to, :arrived)

  class Dice
    def initialize(seed)
      @state = seed
    end

    def below(limit)
      (@state = (@state * 48_271) % 2_147_483_647) % limit
    end
  end

  class Lift
    attr_reader :floor, :stops

    def initialize
      @floor = 0
      @heading = 1
      @stops = []
      @riders = []
    end

    def distance(floor)
      (@floor - floor).abs
    end

    def toward?(floor)
      (floor - @floor) * @heading >= 0
    end

    def call(floor)
      @stops.include?(floor) || @stops << floor
    end

    def board(rider)
      @riders << rider
      call(rider.to)
    end

    def step(waiting)
      return if @stops.empty?
      @heading = -@heading if @stops.none? { |stop| toward?(stop) }
      return @floor += @heading unless @stops.delete(@floor)
      leaving, @riders = @riders.partition { |rider| rider.to == @floor }
      leaving.each { |rider| yield rider }
      waiting.delete(@floor)&.each { |rider| board(rider) }
    end
  end

  class Nearest
    def cost(lift, rider)
      lift.distance(rider.from)
    end
  end

  class Idlest
    def cost(lift, _)
      lift.stops.size
    end
  end

  class OnTheWay < Nearest
    def cost(lift, rider)
      super + (lift.toward?(rider.from) ? 0 : FLOORS) + 2 * lift.stops.size
    end
  end

  def self.simulate(rule, ticks)
    dice = Dice.new(ticks)
    lifts = Array.new(4) { Lift.new }
    waiting = {}
    journeys = Hash.new(0)
    ticks.times do |now|
      if dice.below(3).zero?
        rider = Rider.new(dice.below(FLOORS), dice.below(FLOORS), now)
        (waiting[rider.from] ||= []) << rider
        lifts.min_by { |lift| rule.cost(lift, rider) }.call(rider.from)
      end
      lifts.each { |lift| lift.step(waiting) { |done| journeys[(now - done.arrived) / 10] += 1 } }
    end
    journeys
  end

  def self.report(ticks)
    { "nearest" => Nearest.new, "idlest" => Idlest.new, "on the way" => OnTheWay.new }.each do |name, rule|
      journeys = simulate(rule, ticks)
      mean = journeys.sum { |tens, count| 10.0 * tens * count } / journeys.values.sum
      puts format("%-12s %6.2f %s", name, mean, journeys.sort.first(5).map(&:last).join(" "))
    end
  end
end

Building.report(Integer(ARGV[0] || 5000))
