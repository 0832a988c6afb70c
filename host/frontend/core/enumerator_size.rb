# How many elements an Enumerator has, found without running it.
class Enumerator
  def __measured(size)
    @measure = [size]
    self
  end

  def size
    return @measure[0].respond_to?(:call) ? @measure[0].call : @measure[0] if @measure

    case @name
    when :each, :each_index, :each_with_index, :each_with_object, :with_index, :with_object, :each_entry, :each_key,
         :each_value, :each_pair, :each_char, :each_codepoint, :reverse_each, :map, :map!, :flat_map, :select, :select!,
         :reject, :reject!, :keep_if, :delete_if, :filter_map, :partition, :group_by, :sort_by, :sort_by!, :min_by,
         :max_by, :minmax_by, :chunk, :transform_keys, :transform_keys!, :transform_values, :transform_values!,
         :classify, :divide, :lazy
      __source_size
    when :find, :find_index, :rindex, :rfind, :take_while, :drop_while, :bsearch, :bsearch_index, :step, :gsub, :gsub!,
         :each_line
      nil
    when :loop then Float::INFINITY
    when :then then 1
    when :each_byte then @source.bytesize
    when :times then [@source, 0].max
    when :upto then __count_between(@source, @arguments[0]) unless Prim.is_a?(@source, String)
    when :downto then __count_between(@arguments[0], @source)
    else (count = __source_size) && __size_from(count, @arguments&.first)
    end
  end

  def __source_size
    Core.outside_subset("`size` of this Enumerator") if !@name || (@name == :reverse_each && Prim.is_a?(@source, Range))
    @source.size if @source.respond_to?(:size)
  end

  def __count_between(low, high)
    Core.cannot_compare(@source, @arguments[0]) unless Core.real?(@arguments[0])
    high - low == Float::INFINITY ? Float::INFINITY : [(high - low).floor + 1, 0].max
  end

  def __size_from(count, argument)
    given = argument.nil? ? nil : Core.int(argument)
    case @name
    when :cycle then count == 0 ? 0 : given ? count * [given, 0].max : Float::INFINITY
    when :each_slice then count.infinite? ? count : (count + given - 1) / given
    when :each_cons then [count - given + 1, 0].max
    when :take then [count, given].min
    when :drop then [count - given, 0].max
    when :permutation then (given ||= count).between?(0, count) ? Core.falling_product(count, given) : 0
    when :combination then Core.binomial(count, given)
    when :repeated_permutation then given < 0 ? 0 : count**given
    when :repeated_combination then given == 0 ? 1 : Core.binomial(count + given - 1, given)
    else Core.outside_subset("`size` of this Enumerator")
    end
  end
end

module Core
  def self.falling_product(from, factors) = (from - factors + 1..from).inject(1) { |product, factor| product * factor }
  def self.binomial(of, chosen) = chosen.between?(0, of) ? falling_product(of, chosen) / falling_product(chosen, chosen) : 0
end
