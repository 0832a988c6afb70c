# Hashes and Sets that compare keys by identity. Only a program that names this pays for the field and the tests.
#
# Loaded for: compare_by_identity compare_by_identity?
class Hash
  fields by_identity: :any

  def compare_by_identity? = !!@by_identity

  def compare_by_identity
    Core.frozen(self) if @frozen
    return self if @by_identity
    raise "compare_by_identity during iteration" if @visits > 0

    @by_identity = true
    rehash
  end

  def __compare_like(other) = tap { @by_identity = other.compare_by_identity? }
end

module Kernel
  intrinsic def __code_in(table) = table.compare_by_identity? ? Core.scatter(Prim.identity(self)) : __hash_code
end

class Set
  def compare_by_identity? = @table.compare_by_identity?
  def compare_by_identity = @table.compare_by_identity && self
end
