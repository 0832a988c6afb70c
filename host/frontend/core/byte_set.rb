module Core
  # The characters that sets such as "a-z" and "^aeiou" have in common, for `count`, `delete`, `squeeze` and `tr`.
  # The sets are ASCII, so a negated one holds every byte of every other character.
  class ByteSet
    fields listed: :bytes, negated: :any, rest: :any

    def self.negated?(set) = set.bytesize > 1 && set.getbyte(0) == CARET

    # The bytes that a set lists, from its byte `position` on.
    def self.members(set, position)
      Core.outside_subset("a set of characters that is not ASCII") unless set.__ascii?
      members = []
      while position < set.bytesize
        escapable = [MINUS, CARET, BACKSLASH].include?(set.getbyte(position + 1))
        position += 1 if set.getbyte(position) == BACKSLASH && escapable
        first = last = set.getbyte(position)
        last = set.getbyte(position += 2) if set.getbyte(position + 1) == MINUS && position + 2 < set.bytesize
        raise ArgumentError, "invalid range \"#{first.chr}-#{last.chr}\" in string transliteration" if first > last

        first.upto(last) { |byte| members << byte }
        position += 1
      end
      members
    end

    def initialize(set, more)
      @negated = ByteSet.negated?(Core.string(set))
      @listed = Prim.new_bytes(256)
      ByteSet.members(set, @negated ? 1 : 0).each { |byte| Prim.set_byte(@listed, byte, 1) }
      @rest = ByteSet.new(more.first, more.drop(1)) unless more.empty?
    end

    def include?(byte)
      Prim.eq(Prim.byte(@listed, byte), @negated ? 0 : 1) && (Prim.nil?(@rest) || @rest.include?(byte))
    end
  end
end
