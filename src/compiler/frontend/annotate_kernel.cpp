#include "compiler/frontend/annotate_kernel.hpp"

#include "compiler/frontend/kernel_attributes.hpp"
#include "compiler/frontend/report.hpp"
#include "compiler/outline/default_rounding.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace tandem::compiler {
namespace {

using namespace clang;

void collect_callees(Stmt *statement, llvm::SetVector<FunctionDecl *> &callees) {
  if (!statement)
    return;
  if (auto *call = dyn_cast<CallExpr>(statement); call && call->getDirectCallee())
    callees.insert(call->getDirectCallee());
  for (Stmt *child : statement->children())
    collect_callees(child, callees);
}

// The operator may be overloaded, inherited or a template: only the call tells which one runs.
FunctionDecl *find_call_operator(FunctionDecl &entry, const CXXRecordDecl &user_kernel) {
  llvm::SetVector<FunctionDecl *> reached;
  reached.insert(&entry);
  for (size_t next = 0; next < reached.size(); ++next) {
    auto *method = dyn_cast<CXXMethodDecl>(reached[next]);
    if (method && method->getOverloadedOperator() == OO_Call &&
        (declaresSameEntity(method->getParent(), &user_kernel) ||
         user_kernel.isDerivedFrom(method->getParent())))
      return method;
    collect_callees(reached[next]->getBody(), reached);
  }
  return nullptr;
}

const FunctionDecl *enclosing_function(const CXXRecordDecl &lambda) {
  for (const DeclContext *context = lambda.getParent(); context; context = context->getParent())
    if (const auto *function = dyn_cast<FunctionDecl>(context))
      if (!isLambdaCallOperator(context))
        return function;
  return nullptr;
}

std::string readable_name(const ASTContext &context, QualType name, QualType user_kernel) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  if (!name->isVoidType())
    return name.getAsString(policy);
  const CXXRecordDecl *lambda = user_kernel->getAsCXXRecordDecl();
  if (!lambda || !lambda->isLambda())
    return user_kernel.getUnqualifiedType().getAsString(policy);

  std::string text;
  llvm::raw_string_ostream stream(text);
  if (const FunctionDecl *function = enclosing_function(*lambda))
    function->getNameForDiagnostic(stream, policy, /*Qualified=*/true);
  else
    stream << "lambda";
  const PresumedLoc place = context.getSourceManager().getPresumedLoc(lambda->getLocation());
  if (place.isValid())
    stream << " (" << llvm::sys::path::filename(place.getFilename()) << ':' << place.getLine()
           << ')';
  return text;
}

void refuse(Sema &sema, const kernel_attribute &attribute, const std::string &message) {
  report(sema.getDiagnostics(), attribute.written->getLocation(), message);
}

// The arguments as "4,8", last first, since axis 0 is SYCL's last dimension.
std::string read_sizes(Sema &sema, const kernel_attribute &attribute, const std::string &name,
                       size_t most_arguments) {
  if (attribute.arguments.empty() || attribute.arguments.size() > most_arguments)
    refuse(sema, attribute,
           name + (most_arguments == 1 ? " takes one argument" : " takes one to three arguments") +
               ", not " + std::to_string(attribute.arguments.size()));
  SmallVector<std::string> sizes;
  for (const Expr *argument : llvm::reverse(attribute.arguments)) {
    Expr::EvalResult result;
    if (argument->isValueDependent() || !argument->EvaluateAsInt(result, sema.Context)) {
      refuse(sema, attribute, "the arguments of " + name + " must be integer constants");
      continue;
    }
    const llvm::APSInt &size = result.Val.getInt();
    // A size that no device offers is an error only if the kernel is launched.
    sizes.push_back(size > INT32_MAX ? std::to_string(INT32_MAX) : llvm::toString(size, 10));
    if (size < 1)
      refuse(sema, attribute,
             "the arguments of " + name + " must be at least 1, not " + sizes.back());
  }
  return llvm::join(sizes, ",");
}

std::string read_aspects(Sema &sema, const kernel_attribute &attribute) {
  uint32_t aspects = 0;
  for (const Expr *argument : attribute.arguments) {
    Expr::EvalResult result;
    if (!argument->isValueDependent() && argument->EvaluateAsInt(result, sema.Context) &&
        result.Val.getInt().ult(32))
      aspects |= 1U << result.Val.getInt().getZExtValue();
    else
      refuse(sema, attribute, "the arguments of device_has must be constants of sycl::aspect");
  }
  return std::to_string(aspects);
}

std::string read_targets(Sema &sema, const kernel_attribute &attribute,
                         const std::vector<target> &build_targets) {
  std::optional<std::string> list;
  if (attribute.arguments.size() == 1 && !attribute.arguments[0]->isValueDependent())
    if (const ExprResult pointer =
            sema.DefaultFunctionArrayLvalueConversion(attribute.arguments[0]);
        pointer.isUsable() && pointer.get()->getType()->isPointerType())
      list = pointer.get()->tryEvaluateString(sema.Context);
  if (!list) {
    refuse(sema, attribute, "TANDEM_TARGETS takes one constant string, such as \"cpu,sm_90a\"");
    return "";
  }
  const target_list selected = select_targets(build_targets, *list);
  if (!selected.error.empty())
    refuse(sema, attribute, "TANDEM_TARGETS: " + selected.error);
  return join_names(selected.targets);
}

// The entry's annotation has the members of sycl::detail::kernel_limits, in order.
void read_properties(const FunctionDecl &entry, kernel_notes &notes) {
  for (const AnnotateAttr *annotation : entry.specific_attrs<AnnotateAttr>()) {
    if (annotation->getAnnotation() != "tandem.properties")
      continue;
    SmallVector<std::string> values;
    for (const Expr *argument : annotation->args())
      values.push_back(llvm::toString(argument->EvaluateKnownConstInt(entry.getASTContext()), 10));
    for (const auto [key, value] :
         llvm::zip(std::array{"tandem.sub_group_size", "tandem.max_group_size", "tandem.aspects"},
                   values))
      if (value != "0")
        notes[key] = value;
    if (values.back() != "0")
      notes["tandem.local_size"] = llvm::join(ArrayRef(values).take_back(3), ",");
  }
}

} // namespace

kernel_notes read_kernel_notes(Sema &sema, const kernel_instance &kernel,
                               const std::vector<target> &build_targets) {
  const auto &[entry, name, user_kernel, body] = kernel;
  kernel_notes notes = {
      {"tandem.name", readable_name(sema.Context, name, user_kernel)},
      {"tandem.targets", join_names(build_targets)},
  };
  if (sema.getLangOpts().getDefaultFPContractMode() == LangOptions::FPM_Off)
    notes[no_contraction] = "";
  read_properties(*entry, notes);

  const CXXRecordDecl *record = user_kernel->getAsCXXRecordDecl();
  if (FunctionDecl *call_operator = record ? find_call_operator(*entry, *record) : nullptr) {
    for (const kernel_attribute &attribute : kernel_attributes(sema, *call_operator)) {
      const std::string key = attribute.key.str();
      if (key == "tandem.local_size")
        notes[key] = read_sizes(sema, attribute, "reqd_work_group_size", 3);
      else if (key == "tandem.sub_group_size")
        notes[key] = read_sizes(sema, attribute, "reqd_sub_group_size", 1);
      else if (key == "tandem.groups_per_unit")
        notes[key] = read_sizes(sema, attribute, "TANDEM_GROUPS_PER_UNIT", 1);
      else if (key == "tandem.max_group_size")
        notes[key] = read_sizes(sema, attribute, "TANDEM_MAX_GROUP_SIZE", 1);
      else if (key == "tandem.aspects")
        notes[key] = read_aspects(sema, attribute);
      else if (key == "tandem.targets")
        notes[key] = read_targets(sema, attribute, build_targets);
    }
  }
  return notes;
}

void annotate_kernel(const kernel_instance &kernel, const kernel_notes &notes) {
  FunctionDecl &entry = *kernel.entry;
  for (const auto &[key, value] : notes)
    entry.addAttr(AnnotateAttr::CreateImplicit(entry.getASTContext(),
                                               (Twine(key) + "=" + value).str(), nullptr, 0,
                                               entry.getSourceRange()));
}

} // namespace tandem::compiler
