#include "compiler/frontend/kernel_attributes.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/Template.h>

namespace tandem::compiler {
namespace {

using namespace clang;

// Posing as annotate_type makes an attribute legal after a parameter list, where SYCL puts it.
struct kernel_attribute_syntax : ParsedAttrInfo {
  kernel_attribute_syntax() {
    // The parser skips the arguments of an attribute unless it also knows the name without a scope.
    static constexpr Spelling spellings[] = {
        {ParsedAttr::AS_CXX11, "reqd_work_group_size"},
        {ParsedAttr::AS_CXX11, "sycl::reqd_work_group_size"},
        {ParsedAttr::AS_CXX11, "cl::reqd_work_group_size"},
        {ParsedAttr::AS_CXX11, "intel::reqd_work_group_size"},
        {ParsedAttr::AS_CXX11, "reqd_sub_group_size"},
        {ParsedAttr::AS_CXX11, "sycl::reqd_sub_group_size"},
        {ParsedAttr::AS_CXX11, "intel::reqd_sub_group_size"},
        {ParsedAttr::AS_CXX11, "work_group_size_hint"},
        {ParsedAttr::AS_CXX11, "sycl::work_group_size_hint"},
        {ParsedAttr::AS_CXX11, "device_has"},
        {ParsedAttr::AS_CXX11, "sycl::device_has"},
        {ParsedAttr::AS_CXX11, "kernel_attribute"},
        {ParsedAttr::AS_CXX11, "tandem::kernel_attribute"},
    };
    Spellings = spellings;
    AttrKind = ParsedAttr::AT_AnnotateType;
    IsType = 1;
    NumArgs = 1;
    OptArgs = 15;
  }

  AttrHandling handleDeclAttribute(Sema &sema, Decl *declaration,
                                   const ParsedAttr &attribute) const override {
    if (Attr *annotation = sema.CreateAnnotationAttr(attribute))
      declaration->addAttr(annotation);
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<kernel_attribute_syntax> syntax("tandem-attributes", "");

// Clang does not instantiate the arguments of a type attribute, and by now has forgotten which
// local declaration came from which. This pairs them again, by where they were written.
class local_binder : public DynamicRecursiveASTVisitor {
public:
  local_binder(FunctionDecl &function, LocalInstantiationScope &scope)
      : m_function(function), m_scope(scope) {}

  bool VisitDeclRefExpr(DeclRefExpr *reference) override { return bind(*reference->getDecl()); }
  bool VisitTypedefType(TypedefType *type) override {
    return bind(*type->getDecl()) && TraverseType(type->desugar());
  }

private:
  bool bind(NamedDecl &written) {
    if (written.isTemplateParameter() || !written.getDeclContext()->isFunctionOrMethod() ||
        !m_bound.insert(&written).second)
      return true;
    Decl *instance = find_instance(written);
    if (!instance)
      return false;
    auto *variable = dyn_cast<VarDecl>(instance);
    m_scope.InstantiatedLocal(&written, variable ? global_twin(*variable) : instance);
    return true;
  }

  Decl *find_instance(const NamedDecl &written) const {
    const auto matches = [&](const Decl *candidate) {
      return candidate->getKind() == written.getKind() &&
             candidate->getLocation() == written.getLocation();
    };
    for (DeclContext *context = &m_function; context; context = context->getParent()) {
      auto *function = dyn_cast<FunctionDecl>(context);
      if (!function)
        continue;
      for (Decl *candidate : function->parameters())
        if (matches(candidate))
          return candidate;
      for (Decl *candidate : function->decls())
        if (matches(candidate))
          return candidate;
    }
    return nullptr;
  }

  // Naming the local itself would ask a finished lambda to capture it.
  static VarDecl *global_twin(VarDecl &local) {
    ASTContext &context = local.getASTContext();
    VarDecl *twin = VarDecl::Create(context, context.getTranslationUnitDecl(), local.getBeginLoc(),
                                    local.getLocation(), local.getIdentifier(), local.getType(),
                                    local.getTypeSourceInfo(), SC_Static);
    if (!isa<ParmVarDecl>(local) && local.hasInit()) {
      twin->setConstexpr(local.isConstexpr());
      twin->setInit(local.getInit());
    }
    return twin;
  }

  FunctionDecl &m_function;
  LocalInstantiationScope &m_scope;
  llvm::SmallPtrSet<const Decl *, 4> m_bound;
};

// Returns `argument` itself, still dependent, if it cannot be instantiated.
Expr *instantiate(Sema &sema, FunctionDecl &function, Expr *argument) {
  if (!argument->isInstantiationDependent())
    return argument;
  const Sema::InstantiatingTemplate instantiating(sema, function.getLocation(), &function);
  const Sema::ContextRAII context(sema, &function);
  LocalInstantiationScope scope(sema);
  if (!local_binder(function, scope).TraverseStmt(argument))
    return argument;
  const EnterExpressionEvaluationContext constant(
      sema, Sema::ExpressionEvaluationContext::ConstantEvaluated);
  const ExprResult result = sema.SubstExpr(
      argument, sema.getTemplateInstantiationArgs(&function, nullptr, /*Final=*/false, std::nullopt,
                                                  /*RelativeToPrimary=*/true, nullptr,
                                                  /*ForConstraintInstantiation=*/true));
  return result.isUsable() ? result.get() : argument;
}

void add_type_attributes(Sema &sema, FunctionDecl &function, const FunctionDecl &declaration,
                         std::vector<kernel_attribute> &attributes) {
  const TypeSourceInfo *written = declaration.getTypeSourceInfo();
  if (!written)
    return;
  for (TypeLoc type = written->getTypeLoc(); auto layer = type.getAsAdjusted<AttributedTypeLoc>();
       type = layer.getModifiedLoc()) {
    const auto *annotation = layer.getAttrAs<AnnotateTypeAttr>();
    if (!annotation || !annotation->getAnnotation().starts_with("tandem."))
      continue;
    attributes.push_back({annotation, annotation->getAnnotation(), {}});
    for (Expr *argument : annotation->args())
      attributes.back().arguments.push_back(instantiate(sema, function, argument));
  }
}

void unwrap_sizes(SmallVectorImpl<Expr *> &arguments) {
  auto *call = arguments.size() == 1 ? dyn_cast<CallExpr>(arguments[0]->IgnoreImplicit()) : nullptr;
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (callee && callee->getIdentifier() && callee->getName() == "__tandem_sizes")
    arguments.assign(call->getArgs(), call->getArgs() + call->getNumArgs());
}

} // namespace

std::vector<kernel_attribute> kernel_attributes(Sema &sema, FunctionDecl &function) {
  std::vector<kernel_attribute> attributes;
  for (const AnnotateAttr *annotation : function.specific_attrs<AnnotateAttr>())
    if (annotation->getAnnotation().starts_with("tandem."))
      attributes.push_back(
          {annotation, annotation->getAnnotation(), SmallVector<Expr *>(annotation->args())});
  const FunctionDecl *pattern = function.getTemplateInstantiationPattern();
  for (const FunctionDecl *declaration : (pattern ? pattern : &function)->redecls())
    add_type_attributes(sema, function, *declaration, attributes);
  for (kernel_attribute &attribute : attributes)
    unwrap_sizes(attribute.arguments);
  return attributes;
}

} // namespace tandem::compiler
