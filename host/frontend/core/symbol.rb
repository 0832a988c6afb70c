# Symbol. There is one object for each name, so equality is identity.
class Symbol
  include Comparable
  include Core::Immediate

  intrinsic def ==(other) = Prim.same?(self, other)
  intrinsic def to_sym = self
  intrinsic def name = @name
  alias === ==

  def <=>(other) = Prim.is_a?(other, Symbol) ? @name <=> other.name : nil
  def to_s = @name.__literal
  def size = @name.size
  def empty? = @name.empty?
  def [](...) = @name.slice(...)
  def start_with?(...) = @name.start_with?(...)
  def end_with?(...) = @name.end_with?(...)
  def upcase(...) = @name.upcase(...).to_sym
  def downcase(...) = @name.downcase(...).to_sym
  def capitalize(...) = @name.capitalize(...).to_sym
  def swapcase(...) = @name.swapcase(...).to_sym
  def succ = @name.succ.to_sym
  alias id2name to_s
  alias length size
  alias slice []
  alias next succ
  alias intern to_sym

  def casecmp(other) = (@name.casecmp(other.name) if Prim.is_a?(other, Symbol))
  def casecmp?(other) = (@name.casecmp?(other.name) if Prim.is_a?(other, Symbol))

  def inspect = __identifier?(0, "?!=") || __variable? || __operator? ? ":#{@name}" : ":#{@name.inspect}"

  # How it is written as the key of a Hash.
  def __label = __identifier?(0, "?!") ? @name : @name.inspect

  # Whether the name is an identifier from byte `start` on, with perhaps one of `suffixes` at the end.
  def __identifier?(start, suffixes)
    position = start
    position += 1 while position < @name.bytesize && Core.word?(@name.getbyte(position))
    return false if position == start || Core.digit?(@name.getbyte(start))

    position == @name.bytesize || (position == @name.bytesize - 1 && suffixes.include?(@name[-1]))
  end

  def __variable?
    return __identifier?(2, "") if @name.start_with?("@@")

    (@name.start_with?("@", "$") && __identifier?(1, "")) || (@name.start_with?("$") && __special_global?(@name[1..]))
  end

  def __special_global?(rest)
    return "~*$?!@/\\;,.=:<>\"&`'+0123456789".include?(rest) if rest.size == 1
    return rest.size == 2 && Core.word?(rest.getbyte(1)) if rest.start_with?("-")

    !rest.empty? && !rest.start_with?("0") && rest.delete("0-9").empty?
  end

  def __operator? = %w[+ - * / % ** +@ -@ ~ ! & | ^ << >> < <= > >= <=> == === != =~ !~ [] []= `].include?(@name)
end
