# Taking an Enumerator's elements one at a time. CRuby suspends the iterator in a Fiber. There is none here, so this
# works only for iterators that run none of the program's code, and for `produce`.
class Enumerator
  def next = next_values.__pack
  def peek = peek_values.__pack
  def peek_values = (@ahead ||= (@cursor ||= __cursor).call).dup

  def next_values
    values = peek_values
    @ahead = nil
    values
  end

  def rewind
    @source.rewind if @source.respond_to?(:rewind)
    @cursor = @ahead = nil
    self
  end

  # A Proc that gives the values of one more `yield` each time that it is called.
  def __cursor
    return __producer_cursor if @name == :produce && Prim.is_a?(@source, Proc)
    return __array_cursor if Prim.exact?(@source, Array) && %i[each each_with_index cycle].include?(@name) && @arguments.none?
    return __replaying_cursor(self) if __harmless? && (Core.real?(@source) || Core.plain_range?(@source))
    return __copying_cursor if __harmless? && [Array, Hash, String].include?(@source.class)

    Core.outside_subset("`next` on this Enumerator, which needs a Fiber,")
  end

  def __harmless?
    %i[each each_index each_with_index each_slice each_cons each_key each_value each_pair each_char each_byte reverse_each
       cycle map select times upto downto combination permutation].include?(@name) && !Prim.is_a?(self, Lazy)
  end

  def __producer_cursor
    previous = nil
    ended = false
    proc do
      Core.stop(nil) if ended
      previous = previous ? [@source.call(previous[0])] : @arguments.empty? ? [@source.call] : @arguments
    rescue StopIteration
      ended = true
      Core.stop(nil)
    end
  end

  # It sees changes to the Array, as its iterators do.
  def __array_cursor
    index = -1
    ended = false
    proc do
      index = @name == :cycle && index + 1 >= @source.size ? 0 : index + 1
      Core.stop((@source unless @name == :cycle)) if ended ||= index >= @source.size
      @name == :each_with_index ? [@source[index], index] : [@source[index]]
    end
  end

  # CRuby, too, goes over a copy of a String.
  def __copying_cursor
    copy = @source.dup
    cursor = __replaying_cursor(copy.enum_for(@name, *@arguments), copy)
    proc do
      Core.outside_subset("changing a collection between calls of `next`") unless Prim.is_a?(copy, String) || copy == @source
      cursor.call
    end
  end

  # Runs the iterator from its start whenever more is needed, each time twice as far.
  def __replaying_cursor(elements, copy = @source)
    waiting = []
    taken = 0
    ending = nil
    proc do
      if waiting.empty? && !ending
        seen = 0
        ending = [elements.each { |*values| break waiting if (seen += 1) > taken && (waiting << values).size > taken + 16 }]
        ending = nil if ending[0].equal?(waiting)
        taken += waiting.size
      end
      waiting.shift || Core.stop(ending[0].equal?(copy) ? @source : ending[0])
    end
  end
end

module Core
  def self.plain_range?(range) = Prim.exact?(range, Range) && (real?(range.begin) || Prim.exact?(range.begin, String))

  def self.stop(result)
    error = StopIteration.new("iteration reached an end".__literal)
    Prim.set(error, StopIteration, :result, result)
    raise error
  end
end
