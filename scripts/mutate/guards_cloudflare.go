package main

func init() {
	guards = append(guards, []guard{
		{"cloudflare: any late write may undo a record", "core/plan/progress.go", "&& traits.Unconditional &&", "&& false &&", "OnCloudflareALateWrite"},
		{"cloudflare: not ready beside another's value", "core/plan/resource.go", "if r.whose != ours || len(r.found.Others) == 0 {", "if true {", "OnCloudflareAName"},
		{"cloudflare: a duplicate keeps no gone cluster's value", "core/plan/unwritable.go", "case len(taken) == 0:", "case len(taken) >= 0:", "core/plan:ADuplicate"},
		{"cloudflare: a duplicate blocks no other member", "core/plan/unwritable.go", "&& r.claims[0].Merged &&", "&& false &&", "core/plan:ADuplicate"},
	}...)
}
